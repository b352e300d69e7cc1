// The fixture for tests on the CUDA path. Those tagged [simulated] need the simulated driver;
// the others also run on a real GPU.
#pragma once

#include <optional>

#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tests/support/catch.hpp"
#include "jitalloc/tools/rig/rig.hpp"
#include "jitalloc/tools/simulator/simulator.hpp"

namespace jitalloc::test {

using rig::Gate;
using rig::Graph;
using rig::OwnedStream;
using rig::paint;
using rig::Sample;
using rig::synchronize;

// On the simulated driver, each test also checks that no rule was broken and nothing leaked.
class GpuTest {
 public:
  GpuTest() { restart({}); }
  GpuTest(const GpuTest&) = delete;
  GpuTest& operator=(const GpuTest&) = delete;
  ~GpuTest();

  void restart(const simulator::Hardware& hardware);
  static Pool pool_of(Size limit, Upkeep upkeep = Upkeep::service_thread) {
    return Pool(make_cuda_device(0), {.limit = limit}, upkeep);
  }

  // Waits for the stream.
  bool holds(const Allocation& block, unsigned char value, Stream stream);
  // Makes every call of that name fail, or none.
  void fail(std::string_view call, CUresult result = CUDA_ERROR_UNKNOWN) const;
  void heal() const { simulator->intercept({}); }

  simulator::Simulator* const simulator = simulator::Simulator::find();
  std::optional<rig::Context> context;
  bool leaks_by_design = false;
};

inline void paint(const Allocation& block, unsigned char value) {
  paint(block.data(), block.size(), value, block.stream());
}

}  // namespace jitalloc::test
