#include "jitalloc/tests/device_heap/kernels.hpp"
#include "jitalloc/tools/grid/cpu_grid.hpp"

namespace jitalloc::kernel::test {

const u32 kThreadsInBlock = CpuGrid().warps * CpuGrid().lanes;
const bool kOnGpu = false;

template <class Kernel>
void launch(Triple blocks, const Kernel& kernel) {
  run_on_cpu({blocks}, kernel);
}

JITALLOC_INSTANTIATE_LAUNCHES

}  // namespace jitalloc::kernel::test
