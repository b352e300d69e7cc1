// Runs a trace's events through a real pool. No page is touched, so none costs memory.
#pragma once

#include "jitalloc/allocator/pool.hpp"
#include "jitalloc/tools/trace/live_blocks.hpp"

namespace jitalloc::replay {

class Replayer {
 public:
  explicit Replayer(std::optional<std::size_t> limit);

  // Throws OutOfMemory, which is explained only if the scope asks for that.
  void play(const trace::Event& event, ThreadScope scope = {});

  // What stands for a trace's stream here.
  static Stream stream_for(std::size_t number);

  Pool pool;

 private:
  std::vector<void*> blocks_;
};

}  // namespace jitalloc::replay
