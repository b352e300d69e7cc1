// cuGetProcAddress. A version whose signature differs from the one here finds nothing.
#include "jitalloc/tools/simulator/entry_points.hpp"

#include <cudaTypedefs.h>

#include <algorithm>

using namespace jitalloc::simulator;

namespace {

struct EntryPoint {
  std::string_view name;
  int since;
  int until;  // the version that changed its signature
  void* address;
};

constexpr int kUnchanged = 1'000'000;

// The cast checks each function against the toolkit's own type for that version.
#define VERSIONED(name, since, until, function) \
  { #name, since, until, reinterpret_cast < void*>(static_cast <PFN_##name##_v##since>(function)) }
#define CURRENT(name, since) \
  { #name, since, kUnchanged, reinterpret_cast < void*>(static_cast <PFN_##name##_v##since>(name)) }

std::vector<EntryPoint> entry_points() {
  return {
      CURRENT(cuInit, 2000),
      CURRENT(cuGetErrorName, 6000),
      CURRENT(cuGetErrorString, 6000),
      CURRENT(cuDeviceGetCount, 2000),
      CURRENT(cuDriverGetVersion, 2020),
      CURRENT(cuDeviceGet, 2000),
      {"cuDeviceGetUuid", 9020, kUnchanged, reinterpret_cast<void*>(cuDeviceGetUuid)},
      CURRENT(cuDeviceGetName, 2000),
      CURRENT(cuDeviceGetPCIBusId, 4010),
      CURRENT(cuDeviceGetAttribute, 2000),
      CURRENT(cuDeviceTotalMem, 3020),
      CURRENT(cuDeviceCanAccessPeer, 4000),
      CURRENT(cuDevicePrimaryCtxRetain, 7000),
      CURRENT(cuDevicePrimaryCtxRelease, 11000),
      CURRENT(cuCtxGetCurrent, 4000),
      CURRENT(cuCtxSetCurrent, 4000),
      CURRENT(cuCtxPushCurrent, 4000),
      CURRENT(cuCtxPopCurrent, 4000),
      CURRENT(cuCtxGetStreamPriorityRange, 5050),
      VERSIONED(cuCtxGetDevice, 2000, 13000, cuCtxGetDevice),
      VERSIONED(cuCtxSynchronize, 2000, 13000, cuCtxSynchronize),
      {"cuCtxRecordEvent", 12050, kUnchanged, reinterpret_cast<void*>(cuCtxRecordEvent)},
      CURRENT(cuMemGetInfo, 3020),
      CURRENT(cuMemGetAllocationGranularity, 10020),
      CURRENT(cuMemAddressReserve, 10020),
      CURRENT(cuMemAddressFree, 10020),
      CURRENT(cuMemCreate, 10020),
      CURRENT(cuMemRelease, 10020),
      CURRENT(cuMemExportToShareableHandle, 10020),
      CURRENT(cuMemImportFromShareableHandle, 10020),
      CURRENT(cuMemMap, 10020),
      CURRENT(cuMemSetAccess, 10020),
      CURRENT(cuMemUnmap, 10020),
      CURRENT(cuMemcpyHtoDAsync, 3020),
      CURRENT(cuMemcpyDtoHAsync, 3020),
      CURRENT(cuMemsetD8Async, 3020),
      CURRENT(cuStreamCreate, 2000),
      CURRENT(cuStreamDestroy, 4000),
      CURRENT(cuStreamGetId, 12000),
      VERSIONED(cuStreamGetCtx, 9020, 12050, cuStreamGetCtx),
      CURRENT(cuStreamIsCapturing, 10000),
      VERSIONED(cuStreamGetCaptureInfo, 11030, 12030, capture_info_11030),
      CURRENT(cuStreamWaitEvent, 3020),
      CURRENT(cuThreadExchangeStreamCaptureMode, 10010),
      CURRENT(cuEventCreate, 2000),
      CURRENT(cuEventDestroy, 4000),
      CURRENT(cuEventRecord, 2000),
      CURRENT(cuEventQuery, 2000),
      CURRENT(cuEventSynchronize, 2000),
      VERSIONED(cuGraphNodeGetDependencies, 10000, 12030, node_dependencies_10000),
      CURRENT(cuUserObjectCreate, 11030),
      CURRENT(cuUserObjectRelease, 11030),
      CURRENT(cuGraphRetainUserObject, 11030),
  };
}

}  // namespace

CUresult cuGetProcAddress(const char* name, void** address, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* found) {
  return call("cuGetProcAddress", Needs::nothing, [&](Machine& machine) {
    require(flags != CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
            "the null stream is the legacy one");
    if (version > machine.hardware.driver_version) throw Refusal{CUDA_ERROR_INVALID_VALUE};
    const std::vector<EntryPoint> known_calls = entry_points();
    const auto entry = std::ranges::find(known_calls, name, &EntryPoint::name);
    const bool exists =
        entry != known_calls.end() && entry->since <= version && version < entry->until;
    // Other libraries insist on calls that they make only for features that are not simulated.
    const auto refuse = +[] { return CUDA_ERROR_NOT_SUPPORTED; };
    *address = exists                       ? entry->address
               : entry == known_calls.end() ? reinterpret_cast<void*>(refuse)
                                            : nullptr;
    if (found != nullptr)
      *found =
          *address != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  });
}
