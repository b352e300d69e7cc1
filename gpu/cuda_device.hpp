// NVIDIA GPUs, through the driver's virtual-memory calls.
#pragma once

#include <memory>

#include "jitalloc/gpu/device.hpp"

namespace jitalloc {

// 0 when there is no driver or no GPU. A driver that is present but unusable is a DeviceFailure.
int count_cuda_devices();

// The ordinal is a GPU's, or its pinned memory's.
// Retains the GPU's primary context, which the CUDA runtime and the frameworks also use.
std::unique_ptr<Device> make_cuda_device(int ordinal);

}  // namespace jitalloc
