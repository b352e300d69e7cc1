// Finds libcuda.so.1. Builds without the CUDA toolkit use this too, to notice a GPU.
#pragma once

namespace jitalloc {

// Null when none is installed; a DeviceFailure when one is, and does not load. It stays loaded.
void* open_driver_library();
// Even if it is broken.
bool driver_is_installed();

}  // namespace jitalloc
