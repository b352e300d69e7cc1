// What a dump says of a kernels' heap. Its records are on the device, where a dump cannot look.
#pragma once

#include <atomic>
#include <cstddef>

namespace jitalloc {

struct HeapNote {
  std::atomic<std::size_t> capacity_bytes{0};
  // As of the heap's last `statistics`.
  std::atomic<std::size_t> live_bytes{0};
  std::atomic<std::size_t> live_blocks{0};
  std::atomic<std::size_t> refusals{0};
};

}  // namespace jitalloc
