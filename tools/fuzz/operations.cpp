#include "jitalloc/tools/fuzz/operations.hpp"

namespace jitalloc::fuzz {

const std::vector<Operation>& operations() {
  static const std::vector<Operation> all = [] {
    std::vector<Operation> joined;
    for (const auto& group :
         {block_operations(), stream_operations(), graph_operations(), pool_operations(),
          process_operations(), semaphore_operations(), staging_operations(), lock_operations(),
          object_operations(), heap_operations(), sleep_operations()}) {
      joined.insert(joined.end(), group.begin(), group.end());
    }
    return joined;
  }();
  return all;
}

}  // namespace jitalloc::fuzz
