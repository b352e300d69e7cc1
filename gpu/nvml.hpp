// What this process holds on a GPU in all, as NVIDIA's management library counts it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace jitalloc {

class ProcessMeter {
 public:
  explicit ProcessMeter(const std::string& bus_id);

  // Empty without NVML, and where it does not list this process, as in most containers.
  [[nodiscard]] std::optional<std::size_t> bytes_held() const;

 private:
  struct ProcessInfo;

  void* gpu_ = nullptr;
  int (*list_processes_)(void* gpu, unsigned* count, ProcessInfo* processes) = nullptr;
};

}  // namespace jitalloc
