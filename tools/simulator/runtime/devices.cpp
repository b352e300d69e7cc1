// The runtime's calls about devices and errors.
#include <atomic>
#include <cstring>

#include "jitalloc/tools/simulator/runtime/runtime.hpp"

using namespace jitalloc::simulator;
using namespace jitalloc::simulator::runtime;

thread_local constinit cudaError_t runtime::last_error = cudaSuccess;

int runtime::attach() {
  if (caller.gpu < 0) cudaSetDevice(0);
  return caller.gpu;
}

cudaError_t cudaSetDevice(int gpu) {
  static std::array<std::atomic<CUcontext>, kMostGpus> retained{};
  CUcontext context = retained.at(gpu);
  if (context == nullptr) {
    cuInit(0);
    if (const CUresult result = cuDevicePrimaryCtxRetain(&context, gpu)) return answer(result);
    retained[gpu] = context;
  }
  return answer(cuCtxSetCurrent(context));
}

cudaError_t cudaGetDevice(int* gpu) { return give(gpu, std::max(caller.gpu, 0)); }

cudaError_t cudaGetDeviceCount(int* count) {
  cuInit(0);
  return answer(cuDeviceGetCount(count));
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int gpu) {
  *properties = {};
  cuDeviceGetName(properties->name, sizeof properties->name, gpu);
  properties->major = 8;
  properties->multiProcessorCount = 108;
  properties->warpSize = 32;
  properties->maxThreadsPerBlock = 1024;
  properties->maxThreadsPerMultiProcessor = 2048;
  properties->maxBlocksPerMultiProcessor = 32;
  properties->regsPerMultiprocessor = properties->regsPerBlock = 1 << 16;
  properties->sharedMemPerBlock = 48 << 10;
  properties->sharedMemPerMultiprocessor = properties->sharedMemPerBlockOptin = 160 << 10;
  properties->pciBusID = gpu;
  std::ranges::fill(properties->maxThreadsDim, 1024);
  std::ranges::fill(properties->maxGridSize, 65535);
  properties->maxGridSize[0] = 0x7fffffff;
  return answer(cuDeviceTotalMem(&properties->totalGlobalMem, gpu));
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int gpu) {
  return forward(cuDeviceGetAttribute, value, static_cast<CUdevice_attribute>(attribute), gpu);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  give(least, 0);
  return give(greatest, -3);
}

cudaError_t cudaDeviceCanAccessPeer(int* possible, int gpu, int peer) {
  return forward(cuDeviceCanAccessPeer, possible, gpu, peer);
}
// It does nothing for mapped pages, on a real GPU either.
cudaError_t cudaDeviceEnablePeerAccess(int /*peer*/, unsigned /*flags*/) { return cudaSuccess; }
cudaError_t cudaDeviceSynchronize() { return forward(cuCtxSynchronize); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(cuDriverGetVersion(version)); }
cudaError_t cudaRuntimeGetVersion(int* version) { return give(version, CUDART_VERSION); }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }

extern "C" cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** address,
                                                        unsigned /*version*/,
                                                        unsigned long long /*flags*/,
                                                        cudaDriverEntryPointQueryResult* found) {
  *address = dlsym(RTLD_DEFAULT, name);
  if (*address == nullptr) cuGetProcAddress(name, address, 12000, 0, nullptr);
  return give(found, cudaDriverEntryPointSuccess);
}

// NOLINTBEGIN(readability-identifier-naming): the simulator's own controls, for tests in Python.
extern "C" std::size_t jitalloc_simulator_violations(char* first, std::size_t size) {
  const std::vector<std::string> all = Simulator::find()->violations();
  if (!all.empty()) std::snprintf(first, size, "%s", all.front().c_str());
  return all.size();
}

extern "C" std::size_t jitalloc_simulator_calls(const char* name) {
  return Simulator::find()->calls(name);
}
// NOLINTEND(readability-identifier-naming)
