// Stands in for the CUDA device in a build without the toolkit.
#include "jitalloc/config/error.hpp"
#include "jitalloc/gpu/cuda_device.hpp"
#include "jitalloc/gpu/driver_library.hpp"

namespace jitalloc {
namespace {

[[noreturn]] void refuse() {
  throw DeviceFailure(
      "this jitalloc was built without the CUDA toolkit and cannot use the CUDA driver; rebuild it "
      "with the toolkit installed");
}

}  // namespace

int count_cuda_devices() {
  if (open_driver_library() != nullptr) refuse();
  return 0;
}

std::unique_ptr<Device> make_cuda_device(int /*ordinal*/) { refuse(); }

}  // namespace jitalloc
