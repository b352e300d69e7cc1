#include "jitalloc/gpu/discovery.hpp"

#include <fmt/core.h>

#include "jitalloc/config/error.hpp"
#include "jitalloc/gpu/cuda_device.hpp"
#include "jitalloc/gpu/host_device.hpp"

namespace jitalloc {

Hardware Hardware::discover(Backend wanted) try {
  const int gpus = wanted == Backend::host ? 0 : count_cuda_devices();
  if (gpus > 0) return {Backend::cuda, gpus};
  if (wanted == Backend::cuda) {
    throw DeviceFailure(
        "the backend is set to cuda, but there is no CUDA driver or it sees no GPU");
  }
  return {Backend::host, 1};
} catch (const DeviceFailure& error) {
  throw DeviceFailure(
      fmt::format("{}. To run without a GPU, set JITALLOC_BACKEND=host", error.what()));
}

void Hardware::check(int ordinal) const {
  if (ordinal < 0 || ordinal >= devices) {
    throw InvalidArgument(
        fmt::format("there is no device {}; the {} backend has 0 to {}, and -1 is host memory",
                    ordinal, backend == Backend::cuda ? "cuda" : "host", devices - 1));
  }
}

std::unique_ptr<Device> Hardware::open(int ordinal) const {
  check(is_pinned(ordinal) ? device_of_pinned(ordinal) : ordinal);
  return backend == Backend::cuda ? make_cuda_device(ordinal) : make_host_device(ordinal);
}

}  // namespace jitalloc
