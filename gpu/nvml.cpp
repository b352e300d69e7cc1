#include "jitalloc/gpu/nvml.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace jitalloc {

// nvmlProcessInfo_v2_t. Many toolkit installs leave nvml.h out.
struct ProcessMeter::ProcessInfo {
  unsigned pid;
  std::uint64_t bytes;
  unsigned gpu_instance;
  unsigned compute_instance;
};

namespace {

constexpr int kSuccess = 0;
constexpr std::uint64_t kNotAvailable = ~std::uint64_t{0};
constexpr unsigned kMostProcesses = 1024;

}  // namespace

ProcessMeter::ProcessMeter(const std::string& bus_id) {
  void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_NODELETE);
  if (library == nullptr) return;
  const auto init = reinterpret_cast<int (*)()>(dlsym(library, "nvmlInit_v2"));
  // By bus id, because NVML's own numbering ignores CUDA_VISIBLE_DEVICES.
  const auto find_gpu = reinterpret_cast<int (*)(const char*, void**)>(
      dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2"));
  if (init == nullptr || find_gpu == nullptr) return;
  if (init() != kSuccess || find_gpu(bus_id.c_str(), &gpu_) != kSuccess) return;
  list_processes_ = reinterpret_cast<decltype(list_processes_)>(
      dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3"));
}

std::optional<std::size_t> ProcessMeter::bytes_held() const {
  if (list_processes_ == nullptr) return std::nullopt;
  unsigned count = kMostProcesses;
  std::vector<ProcessInfo> processes(count);
  if (list_processes_(gpu_, &count, processes.data()) != kSuccess) return std::nullopt;
  processes.resize(count);
  const auto self =
      std::ranges::find(processes, static_cast<unsigned>(getpid()), &ProcessInfo::pid);
  if (self == processes.end() || self->bytes == kNotAvailable) return std::nullopt;
  return self->bytes;
}

}  // namespace jitalloc
