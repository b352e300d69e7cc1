#include "jitalloc/allocator/allocation.hpp"

#include "jitalloc/allocator/best_effort.hpp"

namespace jitalloc {

void Allocation::free() noexcept {
  best_effort("a free", [this] { pool_->deallocate(data_, bytes_, stream_); });
}

}  // namespace jitalloc
