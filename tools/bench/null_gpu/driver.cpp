// The null GPU's driver calls about devices, contexts, streams and events.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "jitalloc/tools/bench/null_gpu/counts.hpp"
#include "jitalloc/tools/bench/null_gpu/null_gpu.hpp"

using namespace jitalloc::null_gpu;

std::atomic<std::uint64_t> jitalloc::null_gpu::blocking_calls{0};
constinit thread_local std::uint64_t jitalloc::null_gpu::event_calls = 0;

struct alignas(64) CUevent_st {
  std::atomic<std::uint64_t> tick{0};
};

namespace {

using u64 = std::uint64_t;

std::atomic<u64> next_object{0x1000};
std::atomic<u64> now{0};
std::atomic<u64> finished{0};  // work queued up to this tick is done

void finish(u64 tick) {
  for (u64 seen = finished; seen < tick && !finished.compare_exchange_weak(seen, tick);) {
  }
}

void wait_until(u64 tick) {
  ++blocking_calls;
  finish(tick);
}

CUresult poll(u64 tick) {
  ++event_calls;
  return tick <= finished ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

template <class Pointer>
Pointer new_object() {
  return reinterpret_cast<Pointer>(next_object.fetch_add(0x100));
}

void record(CUevent event) {
  ++event_calls;
  event->tick.store(now.load(std::memory_order_relaxed), std::memory_order_relaxed);
}

void* find_symbol(const std::string& name) {
  Dl_info self;
  dladdr(reinterpret_cast<void*>(&null_cuda_lacks), &self);
  void* library = dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD);
  for (const char* suffix : {"_v3", "_v2", ""}) {
    if (void* symbol = dlsym(library, (name + suffix).c_str())) return symbol;
  }
  return reinterpret_cast<void*>(+[] { return CUDA_ERROR_NOT_SUPPORTED; });
}

}  // namespace

void null_cuda_lacks() {
  std::fputs("the allocator made a call that the null GPU lacks\n", stderr);
  std::abort();
}

void null_cuda_tick(u64 lag) {
  if (++now > lag) finish(now - lag);
}

extern "C" {

// clang-format off
#define NULL_CALL(name, parameters, effect) \
  CUresult name parameters {                \
    effect;                                 \
    return CUDA_SUCCESS;                    \
  }

static auto* const kContext = reinterpret_cast<CUcontext>(0xc0);

static int device_attribute(int attribute) {
  switch (attribute) {
    case 141: return 1;  // it maps pinned pages; older headers lack the name
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return 9;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return 132;
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED: return 1;
    default: return 0;
  }
}

NULL_CALL(cuInit, (unsigned), )
NULL_CALL(cuDriverGetVersion, (int* out), *out = 13000)
NULL_CALL(cuGetErrorName, (CUresult, const char** out), *out = "CUDA_ERROR")
NULL_CALL(cuGetErrorString, (CUresult, const char** out), *out = "null GPU error")
NULL_CALL(cuDeviceGetCount, (int* out), *out = 1)
NULL_CALL(cuDeviceGet, (CUdevice* out, int ordinal), *out = ordinal)
NULL_CALL(cuDeviceGetName, (char* out, int size, CUdevice), std::snprintf(out, size, "null GPU"))
NULL_CALL(cuDeviceGetUuid, (CUuuid* out, CUdevice), std::memset(out, 7, sizeof *out))
NULL_CALL(cuDeviceGetPCIBusId, (char* out, int size, CUdevice), std::snprintf(out, size, "0000:07:00.0"))
NULL_CALL(cuDeviceTotalMem, (size_t* out, CUdevice), size_t free = 0; cuMemGetInfo(&free, out))
NULL_CALL(cuDeviceGetAttribute, (int* out, CUdevice_attribute which, CUdevice), *out = device_attribute(which))
NULL_CALL(cuDeviceCanAccessPeer, (int* out, CUdevice, CUdevice), *out = 0)
NULL_CALL(cuDevicePrimaryCtxRetain, (CUcontext* out, CUdevice), *out = kContext)
NULL_CALL(cuDevicePrimaryCtxRelease, (CUdevice), )
NULL_CALL(cuDevicePrimaryCtxGetState, (CUdevice, unsigned* flags, int* active), *flags = 0; *active = 1)
NULL_CALL(cuCtxGetCurrent, (CUcontext* out), *out = kContext)
NULL_CALL(cuCtxSetCurrent, (CUcontext), )
NULL_CALL(cuCtxPushCurrent, (CUcontext), )
NULL_CALL(cuCtxPopCurrent, (CUcontext* out), *out = kContext)
NULL_CALL(cuCtxGetDevice, (CUdevice* out), *out = 0)
NULL_CALL(cuCtxSynchronize, (), wait_until(now))
NULL_CALL(cuStreamCreate, (CUstream* out, unsigned), *out = new_object<CUstream>())
NULL_CALL(cuMemsetD8Async, (CUdeviceptr, unsigned char, size_t, CUstream), )
NULL_CALL(cuStreamDestroy, (CUstream), )
NULL_CALL(cuStreamGetId, (CUstream stream, unsigned long long* out), *out = reinterpret_cast<u64>(stream) + 1)
NULL_CALL(cuStreamGetCtx, (CUstream, CUcontext* out), *out = kContext)
CUresult cuStreamQuery(CUstream) { return poll(now); }
NULL_CALL(cuStreamSynchronize, (CUstream), wait_until(now))
NULL_CALL(cuStreamWaitEvent, (CUstream, CUevent, unsigned), ++event_calls)
NULL_CALL(cuStreamIsCapturing, (CUstream, CUstreamCaptureStatus* out), *out = CU_STREAM_CAPTURE_STATUS_NONE)
NULL_CALL(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode*), )
NULL_CALL(cuEventCreate, (CUevent* out, unsigned), *out = new CUevent_st)
NULL_CALL(cuEventDestroy, (CUevent event), delete event)
NULL_CALL(cuEventRecord, (CUevent event, CUstream), record(event))
NULL_CALL(cuEventRecordWithFlags, (CUevent event, CUstream, unsigned), record(event))
NULL_CALL(cuCtxRecordEvent, (CUcontext, CUevent event), record(event))
CUresult cuEventQuery(CUevent event) { return poll(event->tick); }
NULL_CALL(cuEventSynchronize, (CUevent event), wait_until(event->tick))
NULL_CALL(cuGetProcAddress, (const char* name, void** out, int, cuuint64_t, CUdriverProcAddressQueryResult* found),
          *out = find_symbol(name); if (found) *found = CU_GET_PROC_ADDRESS_SUCCESS)

// clang-format on

}  // extern "C"
