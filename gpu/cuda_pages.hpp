// What kind of pages a CUDA device makes, and who may reach them.
#pragma once

#include <vector>

#include "jitalloc/gpu/cuda_driver.hpp"
#include "jitalloc/gpu/device.hpp"

namespace jitalloc {

struct PageKind {
  static PageKind on_gpu(const CudaDriver& driver, CUdevice gpu);
  // Registering ordinary pages would not do, since a copy cannot span two registrations.
  static PageKind pinned_near(const CudaDriver& driver, CUdevice gpu);

  void allow(CUmemLocation reader) {
    access.push_back({reader, CU_MEM_ACCESS_FLAGS_PROT_READWRITE});
  }

  DeviceInfo info;
  CUmemAllocationProp properties{};
  std::vector<CUmemAccessDesc> access;
};

}  // namespace jitalloc
