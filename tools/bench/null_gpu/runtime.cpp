// The null GPU's runtime calls, which only the peers make. They are written for CUDA 13.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdlib>

#include "jitalloc/tools/bench/null_gpu/counts.hpp"
#include "jitalloc/tools/bench/null_gpu/null_gpu.hpp"

using namespace jitalloc::null_gpu;

extern "C" {

// clang-format off
#define RUNTIME_CALL(name, parameters, effect) \
  cudaError_t name parameters {                \
    effect;                                    \
    return cudaSuccess;                        \
  }

cudaError_t cudaMalloc(void** out, size_t bytes) {
  return cuMemAlloc(reinterpret_cast<CUdeviceptr*>(out), bytes) == CUDA_SUCCESS ? cudaSuccess : cudaErrorMemoryAllocation;
}

const char* cudaGetErrorName(cudaError_t) { return "cudaError"; }
const char* cudaGetErrorString(cudaError_t) { return "null GPU error"; }

RUNTIME_CALL(cudaFree, (void* pointer), cuMemFree(reinterpret_cast<CUdeviceptr>(pointer)))
RUNTIME_CALL(cudaMemGetInfo, (size_t* free, size_t* total), cuMemGetInfo(free, total))
RUNTIME_CALL(cudaGetLastError, (), )
RUNTIME_CALL(cudaDriverGetVersion, (int* out), *out = 13000)
RUNTIME_CALL(cudaGetDevice, (int* out), *out = 0)
RUNTIME_CALL(cudaSetDevice, (int), )
RUNTIME_CALL(cudaGetDeviceCount, (int* out), *out = 1)
RUNTIME_CALL(cudaGetDeviceProperties, (cudaDeviceProp* out, int), *out = {}; out->major = 9; cuDeviceTotalMem(&out->totalGlobalMem, 0))
RUNTIME_CALL(cudaDeviceGetStreamPriorityRange, (int* least, int* greatest), *least = 0; *greatest = -1)
RUNTIME_CALL(cudaDeviceSynchronize, (), cuCtxSynchronize())
RUNTIME_CALL(cudaHostAlloc, (void** out, size_t bytes, unsigned), *out = std::malloc(bytes))
RUNTIME_CALL(cudaFreeHost, (void* pointer), std::free(pointer))
RUNTIME_CALL(cudaStreamCreateWithPriority, (cudaStream_t* out, unsigned, int), cuStreamCreate(out, 0))
RUNTIME_CALL(cudaStreamGetId, (cudaStream_t stream, unsigned long long* out), cuStreamGetId(stream, out))
RUNTIME_CALL(cudaStreamSynchronize, (cudaStream_t), cuCtxSynchronize())
RUNTIME_CALL(cudaStreamWaitEvent, (cudaStream_t, cudaEvent_t, unsigned), ++event_calls)
RUNTIME_CALL(cudaStreamIsCapturing, (cudaStream_t, cudaStreamCaptureStatus* out), *out = cudaStreamCaptureStatusNone)
RUNTIME_CALL(cudaStreamGetCaptureInfo, (cudaStream_t, cudaStreamCaptureStatus* out, unsigned long long*, cudaGraph_t*,
                                        const cudaGraphNode_t**, const cudaGraphEdgeData**, size_t*), *out = cudaStreamCaptureStatusNone)
RUNTIME_CALL(cudaThreadExchangeStreamCaptureMode, (cudaStreamCaptureMode*), )
RUNTIME_CALL(cudaEventCreateWithFlags, (cudaEvent_t* out, unsigned), cuEventCreate(out, 0))
RUNTIME_CALL(cudaEventDestroy, (cudaEvent_t event), cuEventDestroy(event))
RUNTIME_CALL(cudaEventRecord, (cudaEvent_t event, cudaStream_t), cuEventRecord(event, nullptr))
cudaError_t cudaEventQuery(cudaEvent_t event) { return static_cast<cudaError_t>(cuEventQuery(event)); }
RUNTIME_CALL(cudaEventSynchronize, (cudaEvent_t event), cuEventSynchronize(event))
RUNTIME_CALL(cudaGetDriverEntryPointByVersion,
             (const char* name, void** out, unsigned, unsigned long long, cudaDriverEntryPointQueryResult* found),
             cuGetProcAddress(name, out, 0, 0, nullptr); if (found) *found = cudaDriverEntryPointSuccess)

// Symbols that PyTorch binds at load time and a replay never calls.
#define UNCALLED(name) void uncalled_##name() asm(#name); void uncalled_##name() { null_cuda_lacks(); }
UNCALLED(cudaDeviceEnablePeerAccess) UNCALLED(cudaDeviceGetDefaultMemPool)
UNCALLED(cudaEventElapsedTime) UNCALLED(cudaFreeAsync) UNCALLED(cudaGraphNodeGetDependencies)
UNCALLED(cudaIpcCloseMemHandle) UNCALLED(cudaIpcGetMemHandle) UNCALLED(cudaIpcOpenMemHandle) UNCALLED(cudaMallocAsync)
UNCALLED(cudaMemPoolGetAttribute) UNCALLED(cudaMemPoolSetAccess) UNCALLED(cudaMemPoolSetAttribute)
UNCALLED(cudaMemPoolTrimTo) UNCALLED(cudaMemcpy) UNCALLED(cudaMemcpyAsync) UNCALLED(cudaMemcpyPeerAsync)
UNCALLED(cudaStreamQuery)
UNCALLED(nvmlDeviceGetNvLinkRemoteDeviceType) UNCALLED(nvmlDeviceGetNvLinkRemotePciInfo_v2)
UNCALLED(nvmlSystemGetCudaDriverVersion_v2)

// PyTorch names the processes on the GPU in its out-of-memory message.
int nvmlInit_v2() { return 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char*, void**) { return 0; }
int nvmlDeviceGetComputeRunningProcesses(void*, unsigned* count, void*) { return *count = 0; }

// clang-format on

}  // extern "C"
