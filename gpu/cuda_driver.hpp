// The calls that jitalloc makes into libcuda.so.1, which is opened at run time.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <optional>

namespace jitalloc {

// Each call is pinned to the version whose signature we use; later versions change some.
#define JITALLOC_CUDA_CALLS(CALL)                                   \
  CALL(cuInit, 2000, init)                                          \
  CALL(cuGetErrorName, 6000, error_name)                            \
  CALL(cuGetErrorString, 6000, error_string)                        \
  CALL(cuDeviceGetCount, 2000, device_count)                        \
  CALL(cuDeviceGet, 2000, device_get)                               \
  CALL(cuDeviceGetName, 2000, device_name)                          \
  CALL(cuDeviceGetUuid, 11040, device_uuid)                         \
  CALL(cuDeviceGetPCIBusId, 4010, device_bus_id)                    \
  CALL(cuDeviceGetAttribute, 2000, device_attribute)                \
  CALL(cuDeviceTotalMem, 3020, device_total_memory)                 \
  CALL(cuDeviceCanAccessPeer, 4000, can_access_peer)                \
  CALL(cuDevicePrimaryCtxRetain, 7000, context_retain)              \
  CALL(cuDevicePrimaryCtxRelease, 11000, context_release)           \
  CALL(cuCtxGetCurrent, 4000, context_current)                      \
  CALL(cuCtxSetCurrent, 4000, context_set)                          \
  CALL(cuCtxSynchronize, 2000, context_synchronize)                 \
  CALL(cuMemGetInfo, 3020, memory_info)                             \
  CALL(cuMemGetAllocationGranularity, 10020, granularity)           \
  CALL(cuMemAddressReserve, 10020, address_reserve)                 \
  CALL(cuMemAddressFree, 10020, address_free)                       \
  CALL(cuMemCreate, 10020, memory_create)                           \
  CALL(cuMemRelease, 10020, memory_release)                         \
  CALL(cuMemExportToShareableHandle, 10020, export_page)            \
  CALL(cuMemImportFromShareableHandle, 10020, import_page)          \
  CALL(cuMemMap, 10020, map)                                        \
  CALL(cuMemSetAccess, 10020, set_access)                           \
  CALL(cuMemUnmap, 10020, unmap)                                    \
  CALL(cuMemcpyHtoDAsync, 3020, copy_to_device)                     \
  CALL(cuMemcpyDtoHAsync, 3020, copy_to_host)                       \
  CALL(cuMemsetD8Async, 3020, fill)                                 \
  CALL(cuStreamCreate, 2000, stream_create)                         \
  CALL(cuStreamDestroy, 4000, stream_destroy)                       \
  CALL(cuStreamGetId, 12000, stream_id)                             \
  CALL(cuStreamGetCtx, 9020, stream_context)                        \
  CALL(cuStreamIsCapturing, 10000, is_capturing)                    \
  CALL(cuStreamGetCaptureInfo, 11030, capture_info)                 \
  CALL(cuStreamWaitEvent, 3020, stream_wait)                        \
  CALL(cuThreadExchangeStreamCaptureMode, 10010, swap_capture_mode) \
  CALL(cuEventCreate, 2000, event_create)                           \
  CALL(cuEventDestroy, 4000, event_destroy)                         \
  CALL(cuEventRecord, 2000, event_record)                           \
  CALL(cuEventQuery, 2000, event_query)                             \
  CALL(cuEventSynchronize, 2000, event_synchronize)                 \
  CALL(cuGraphNodeGetDependencies, 10000, node_dependencies)        \
  CALL(cuUserObjectCreate, 11030, user_object_create)               \
  CALL(cuUserObjectRelease, 11030, user_object_release)             \
  CALL(cuGraphRetainUserObject, 11030, graph_retain_object)

struct CudaDriver {
  // Empty when there is no driver, or it has no GPU to offer. A broken one is a DeviceFailure.
  static std::optional<CudaDriver> open();

  void check(CUresult result, const char* call) const {
    if (result != CUDA_SUCCESS) [[unlikely]]
      fail(result, call);
  }
  // False for a lack of memory.
  [[nodiscard]] bool fits(CUresult result, const char* call) const;
  [[noreturn]] void fail(CUresult result, const char* call) const;

#define JITALLOC_DECLARE_CALL(name, version, member) PFN_##name##_v##version member = nullptr;
  JITALLOC_CUDA_CALLS(JITALLOC_DECLARE_CALL)
#undef JITALLOC_DECLARE_CALL
  // Null before CUDA 12.5, whose headers are the first to give its type.
  CUresult (*context_record)(CUcontext, CUevent) = nullptr;
};

// Makes a context current, and puts the caller's back afterwards.
class ContextScope {
 public:
  ContextScope(const CudaDriver& driver, CUcontext context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  const CudaDriver& driver_;
  CUcontext previous_ = nullptr;
  bool switched_ = false;
};

// Also relaxes this thread's capture mode. Otherwise even an event query would be refused during
// another thread's capture, and would invalidate it.
class DriverScope {
 public:
  DriverScope(const CudaDriver& driver, CUcontext context);
  DriverScope(const DriverScope&) = delete;
  DriverScope& operator=(const DriverScope&) = delete;
  ~DriverScope();

 private:
  const CudaDriver& driver_;
  ContextScope context_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace jitalloc
