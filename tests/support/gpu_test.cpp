#include "jitalloc/tests/support/gpu_test.hpp"

namespace jitalloc::test {

void GpuTest::restart(const simulator::Hardware& hardware) {
  context.reset();
  if (simulator != nullptr) simulator->reset(hardware);
  if (hardware.gpus != 0) context.emplace();
}

GpuTest::~GpuTest() {
  if (simulator != nullptr) heal();
  context.reset();
  if (simulator == nullptr) return;
  for (const std::string& violation : simulator->violations()) FAIL_CHECK(violation);
  if (!leaks_by_design) CHECK(simulator->holdings() == simulator::Holdings{});
}

bool GpuTest::holds(const Allocation& block, unsigned char value, Stream stream) {
  const Sample sample(context.value(), block.data(), block.size(), stream);
  synchronize(stream);
  return sample.is_all(value);
}

void GpuTest::fail(std::string_view call, CUresult result) const {
  simulator->intercept([=](std::string_view name) { return name == call ? result : CUDA_SUCCESS; });
}

}  // namespace jitalloc::test
