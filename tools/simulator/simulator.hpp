// Controls the simulated CUDA driver, a stand-in libcuda.so.1 that is stricter than a GPU.
// docs/testing.md lists its rules.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

struct CUstream_st;

namespace jitalloc::simulator {

struct Hardware {
  int gpus = 2;
  std::size_t capacity = std::size_t{4} << 30;  // of each
  int driver_version = 13000;
  bool peers_can_connect = true;
  bool nvml_sees_process = true;
};

// What the driver has handed out and not had back.
struct Holdings {
  bool operator==(const Holdings&) const = default;

  std::size_t pages = 0;
  std::size_t mappings = 0;
  std::size_t reservations = 0;
  std::size_t events = 0;
  std::size_t user_objects = 0;
  std::size_t context_references = 0;
};

// Bytes that are contiguous in physical memory. No two pages ever share a physical address.
struct Extent {
  std::uint64_t physical = 0;
  std::size_t bytes = 0;
  std::uint64_t page = 0;  // the one that it lies in, and its size
  std::size_t page_bytes = 0;
};

// Names one piece of queued work. 0 has always finished.
using WorkId = std::uint64_t;

// Runs before each call, with no lock held. It may stall; a CUresult other than 0 fails the call.
using Interceptor = std::function<int(std::string_view call)>;

class Simulator {
 public:
  // Null when the libcuda.so.1 in this process is a real one.
  static Simulator* find() {
    const auto instance =
        reinterpret_cast<Simulator* (*)()>(dlsym(RTLD_DEFAULT, "jitalloc_simulator"));
    return instance != nullptr ? instance() : nullptr;
  }

  // Starts afresh. Every handle from before is dead.
  virtual void reset(const Hardware& hardware) = 0;
  virtual void intercept(Interceptor interceptor) = 0;
  // As if a kernel had faulted: every later call that needs the GPU fails.
  virtual void poison() = 0;
  // Runs `count` pieces of queued work, picked by the seed, and all that they must follow.
  virtual void run_some(std::size_t count, std::uint64_t seed) = 0;

  // Each breach of the driver's rules, and each use of what it leaves undefined.
  virtual std::vector<std::string> violations() = 0;
  virtual Holdings holdings() = 0;
  virtual std::size_t calls(std::string_view name) = 0;
  virtual std::size_t used_bytes(int gpu) = 0;
  virtual std::size_t peak_bytes(int gpu) = 0;
  // Empty unless the GPU can reach the whole range.
  virtual std::vector<Extent> translate(std::uint64_t address, std::size_t bytes, int gpu) = 0;

  // The last work that this thread queued.
  virtual WorkId last_work() = 0;
  virtual bool has_finished(WorkId work) = 0;
  // Whether it must finish before anything that is queued on the stream from now on.
  virtual bool precedes(WorkId work, CUstream_st* stream) = 0;
  [[nodiscard]] virtual bool is_inside_call() const = 0;

 protected:
  ~Simulator() = default;
};

}  // namespace jitalloc::simulator
