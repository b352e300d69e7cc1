#include "jitalloc/gpu/cuda_pages.hpp"

#include <fmt/format.h>

#include <array>

#include "jitalloc/config/error.hpp"
#include "jitalloc/gpu/host_device.hpp"
#include "jitalloc/gpu/ordinals.hpp"

namespace jitalloc {
namespace {

// By number, since older headers lack their names.
constexpr auto kNearestNode = static_cast<CUdevice_attribute>(134);
constexpr auto kMapsNodePages = static_cast<CUdevice_attribute>(141);
constexpr auto kMapsHostPages = static_cast<CUdevice_attribute>(145);
constexpr auto kOnHost = static_cast<CUmemLocationType>(2);
constexpr auto kOnNode = static_cast<CUmemLocationType>(3);

// Empty where the driver is older than the attribute.
std::optional<int> attribute_of(const CudaDriver& driver, CUdevice gpu,
                                CUdevice_attribute attribute) {
  int value = 0;
  const CUresult result = driver.device_attribute(&value, attribute, gpu);
  if (result == CUDA_ERROR_INVALID_VALUE) return std::nullopt;
  driver.check(result, "cuDeviceGetAttribute");
  return value;
}

PageKind pages_at(const CudaDriver& driver, CUdevice gpu, CUmemLocation location) {
  if (attribute_of(driver, gpu, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) != 1) {
    throw DeviceFailure(fmt::format("GPU {} does not support virtual memory management", gpu));
  }
  PageKind kind{.info = {.is_gpu = true}};
  kind.properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.properties.location = location;
  kind.allow(location);
  driver.check(driver.granularity(&kind.info.granule, &kind.properties,
                                  CU_MEM_ALLOC_GRANULARITY_RECOMMENDED),
               "cuMemGetAllocationGranularity");
  return kind;
}

}  // namespace

PageKind PageKind::on_gpu(const CudaDriver& driver, CUdevice gpu) {
  PageKind kind = pages_at(driver, gpu, {CU_MEM_LOCATION_TYPE_DEVICE, gpu});
  // A page can be shared with another process or a network card only if it was created so.
  if (attribute_of(driver, gpu, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED) ==
      1) {
    kind.properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  }
  if (attribute_of(driver, gpu, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED) == 1) {
    kind.properties.allocFlags.gpuDirectRDMACapable = 1;
  }
  std::array<char, 256> name{};
  driver.check(driver.device_name(name.data(), name.size(), gpu), "cuDeviceGetName");
  driver.check(driver.device_total_memory(&kind.info.capacity, gpu), "cuDeviceTotalMem");
  kind.info.name = name.data();
  kind.info.ordinal = gpu;
  return kind;
}

PageKind PageKind::pinned_near(const CudaDriver& driver, CUdevice gpu) {
  const std::optional<int> node = attribute_of(driver, gpu, kNearestNode);
  const bool on_node = node && attribute_of(driver, gpu, kMapsNodePages) != 0;
  if (!on_node && attribute_of(driver, gpu, kMapsHostPages) != 1) {
    throw DeviceFailure(fmt::format(
        "GPU {} cannot map pinned pages; that needs a driver for CUDA 12.2 or later", gpu));
  }
  PageKind kind =
      pages_at(driver, gpu,
               on_node ? CUmemLocation{kOnNode, std::max(*node, 0)} : CUmemLocation{kOnHost, 0});
  kind.allow({CU_MEM_LOCATION_TYPE_DEVICE, gpu});
  kind.info.name = "pinned host memory";
  kind.info.ordinal = pinned_for(gpu);
  kind.info.is_pinned = true;
  kind.info.capacity = installed_host_bytes();
  return kind;
}

}  // namespace jitalloc
