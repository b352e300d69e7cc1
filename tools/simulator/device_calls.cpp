// The driver's calls about GPUs and contexts, and NVML's.
#include <unistd.h>

#include <cstdio>

#include "jitalloc/tools/simulator/entry_points.hpp"

using namespace jitalloc::simulator;

namespace {

constexpr std::uintptr_t kFirstContext = 0xc000;
constexpr const char* kBusId = "0000:%02d:00.0";

thread_local std::vector<CUcontext> pushed_contexts;

// As CUDA_VISIBLE_DEVICES renumbers them, if it is a list of single digits.
char physical_number(int gpu) {
  const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::string_view list = visible != nullptr ? visible : "";
  return 2 * std::size_t(gpu) < list.size() ? list[2 * std::size_t(gpu)]
                                            : static_cast<char>('0' + gpu);
}

template <class Answer>
CUresult about_gpu(const char* name, CUdevice gpu, Answer answer) {
  return call(name, Needs::init, [&](Machine& machine) {
    machine.check_gpu(gpu);
    answer(machine);
  });
}

}  // namespace

CUcontext jitalloc::simulator::context_of(int gpu) {
  return gpu < 0 ? nullptr
                 : reinterpret_cast<CUcontext>(kFirstContext + static_cast<unsigned>(gpu));
}

CUresult cuInit(unsigned /*flags*/) {
  return call("cuInit", Needs::nothing, [](Machine& machine) {
    if (machine.hardware.gpus == 0) throw Refusal{CUDA_ERROR_NO_DEVICE};
    start_driver();
  });
}

CUresult cuGetErrorName(CUresult result, const char** name) {
  *name = result == CUDA_ERROR_OUT_OF_MEMORY     ? "CUDA_ERROR_OUT_OF_MEMORY"
          : result == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                                                 : "a CUDA error";
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult /*result*/, const char** text) {
  *text = "reported by the simulated driver";
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  return call("cuDriverGetVersion", Needs::nothing,
              [&](Machine& machine) { *version = machine.hardware.driver_version; });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice gpu, unsigned* flags, int* is_active) {
  return about_gpu("cuDevicePrimaryCtxGetState", gpu, [&](Machine& machine) {
    *flags = 0;
    *is_active = static_cast<int>(machine.has_context.at(gpu));
  });
}

CUresult cuDeviceGetCount(int* count) {
  return call("cuDeviceGetCount", Needs::init,
              [&](Machine& machine) { *count = machine.hardware.gpus; });
}

CUresult cuDeviceGet(CUdevice* gpu, int ordinal) {
  return about_gpu("cuDeviceGet", ordinal, [&](Machine&) { *gpu = ordinal; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice gpu) {
  return about_gpu("cuDeviceGetName", gpu, [&](Machine&) {
    std::snprintf(name, static_cast<std::size_t>(size), "simulated GPU");
  });
}

CUresult cuDeviceGetUuid(CUuuid* id, CUdevice gpu) {
  return about_gpu("cuDeviceGetUuid", gpu, [&](Machine&) {
    *id = {{'s', 'i', 'm', physical_number(gpu)}};
  });
}

CUresult cuDeviceGetPCIBusId(char* id, int size, CUdevice gpu) {
  return about_gpu("cuDeviceGetPCIBusId", gpu, [&](Machine&) {
    std::snprintf(id, static_cast<std::size_t>(size), kBusId, gpu);
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice gpu) {
  constexpr int kNearestNode = 134;
  constexpr int kMapsNodePages = 141;
  return about_gpu("cuDeviceGetAttribute", gpu, [&](Machine& machine) {
    const int asked = attribute;
    if (asked >= kNearestNode && machine.hardware.driver_version < 12020)
      throw Refusal{CUDA_ERROR_INVALID_VALUE};
    if (asked == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) return void(*value = 8);
    *value =
        static_cast<int>(asked == CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED ||
                         asked == kMapsNodePages ||
                         asked == CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED);
  });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice gpu) {
  return about_gpu("cuDeviceTotalMem", gpu,
                   [&](Machine& machine) { *bytes = machine.hardware.capacity; });
}

CUresult cuDeviceCanAccessPeer(int* possible, CUdevice gpu, CUdevice peer) {
  return about_gpu("cuDeviceCanAccessPeer", gpu, [&](Machine& machine) {
    machine.check_gpu(peer);
    *possible = static_cast<int>(gpu != peer && machine.hardware.peers_can_connect);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice gpu) {
  return about_gpu("cuDevicePrimaryCtxRetain", gpu, [&](Machine& machine) {
    ++machine.context_references;
    machine.has_context.at(gpu) = true;
    *context = context_of(gpu);
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice gpu) {
  return about_gpu("cuDevicePrimaryCtxRelease", gpu, [](Machine& machine) {
    require(machine.context_references != 0, "a context is released as often as it was retained");
    --machine.context_references;
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return call("cuCtxGetCurrent", Needs::init, [&](Machine&) { *context = context_of(caller.gpu); });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return call("cuCtxSetCurrent", Needs::init, [&](Machine& machine) {
    const auto gpu = static_cast<int>(reinterpret_cast<std::uintptr_t>(context) - kFirstContext);
    if (context != nullptr) machine.check_gpu(gpu);
    caller.gpu = context != nullptr ? gpu : -1;
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  pushed_contexts.push_back(context_of(caller.gpu));
  return cuCtxSetCurrent(context);
}

CUresult cuCtxPopCurrent(CUcontext* popped) {
  if (popped != nullptr) *popped = context_of(caller.gpu);
  if (pushed_contexts.empty()) return cuCtxSetCurrent(nullptr);
  const CUresult result = cuCtxSetCurrent(pushed_contexts.back());
  pushed_contexts.pop_back();
  return result;
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return call("cuCtxGetStreamPriorityRange", Needs::context,
              [&](Machine&) { *least = *greatest = 0; });
}

CUresult cuCtxGetDevice(CUdevice* gpu) {
  return call("cuCtxGetDevice", Needs::context, [&](Machine&) { *gpu = caller.gpu; });
}

CUresult cuCtxSynchronize() {
  return call_and_wait("cuCtxSynchronize", [](Machine& machine) {
    machine.streams.forbid_captures_on(caller.gpu,
                                       "a context is not synchronised during a capture");
    return machine.streams.frontier_of_gpu(caller.gpu);
  });
}

CUresult cuCtxRecordEvent(CUcontext context, CUevent event) {
  return call("cuCtxRecordEvent", Needs::context, [&](Machine& machine) {
    Event& recorded = machine.event(event);
    require(context == context_of(recorded.gpu), "an event is recorded in its own context");
    machine.streams.forbid_captures_on(recorded.gpu, "a context is not fenced during a capture");
    recorded = {{machine.streams.frontier_of_gpu(recorded.gpu)}, recorded.gpu};
  });
}

// NOLINTBEGIN(readability-identifier-naming): NVML's names.
extern "C" int nvmlInit_v2() { return 0; }

extern "C" int nvmlDeviceGetHandleByPciBusId_v2(const char* bus_id, void** gpu) {
  int ordinal = 0;
  if (std::sscanf(bus_id, kBusId, &ordinal) != 1) return 1;
  *gpu = context_of(ordinal);
  return 0;
}

extern "C" int nvmlDeviceGetComputeRunningProcesses_v3(void* gpu, unsigned* count,
                                                       void* processes) {
  struct Process {
    unsigned pid;
    std::uint64_t bytes;
  };
  const auto ordinal = static_cast<int>(reinterpret_cast<std::uintptr_t>(gpu) - kFirstContext);
  return about_gpu("nvmlDeviceGetComputeRunningProcesses", ordinal, [&](Machine& machine) {
    *count = machine.hardware.nvml_sees_process ? 1 : 0;
    *static_cast<Process*>(processes) = {static_cast<unsigned>(getpid()),
                                         machine.memory.usage(ordinal).bytes};
  });
}
// NOLINTEND(readability-identifier-naming)
