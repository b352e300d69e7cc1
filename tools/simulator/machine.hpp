// The simulated machine, and the gate that every driver call passes through.
#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "jitalloc/tools/simulator/refusal.hpp"
#include "jitalloc/tools/simulator/streams.hpp"

namespace jitalloc::simulator {

// One thread's part of the driver's state.
struct Caller {
  int gpu = -1;  // whose context is current
  CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  WorkId last_work = 0;
  bool inside_call = false;
};
extern thread_local constinit Caller caller;

struct Machine {
  explicit Machine(const Hardware& chosen) : hardware(chosen), memory(chosen), streams(queue) {}

  template <class Handle>
  Handle new_handle() {
    return reinterpret_cast<Handle>(next_handle += 0x10);
  }
  void check_gpu(int gpu) const {
    if (gpu < 0 || gpu >= hardware.gpus) throw Refusal{CUDA_ERROR_INVALID_DEVICE};
  }
  Stream& stream(CUstream handle) { return streams.find(handle, caller.gpu); }
  Event& event(CUevent handle) { return known(events, handle, "an event handle is alive"); }

  Hardware hardware;
  Memory memory;
  std::size_t user_objects = 0;
  WorkQueue queue;
  Streams streams;
  std::map<CUevent, Event> events;
  std::map<CUgraph, std::shared_ptr<Graph>> graphs;
  std::map<CUgraphExec, std::shared_ptr<Graph>> executables;
  std::map<CUuserObject, std::shared_ptr<void>> objects;  // those that the caller still owns
  std::size_t context_references = 0;
  std::array<bool, kMostGpus> has_context{};
  std::uintptr_t next_handle = 0x100000;

  CUresult sticky_error = CUDA_SUCCESS;
  std::vector<std::string> violations;
  std::unordered_map<std::string_view, std::size_t> calls;
};

// What a call needs. Each level includes those before it.
enum class Needs {
  nothing,
  init,
  context,     // a current one that has not faulted
  no_capture,  // that this thread's capture mode minds. Where cuda.h is silent, it minds.
};

CUresult enter(const char* name, Needs needs, const std::function<void(Machine&)>& body);

// By reference, so that nothing is allocated before the call counts as the driver's own.
template <class Body>
CUresult call(const char* name, Needs needs, const Body& body) {
  return enter(name, needs, std::cref(body));
}

// For a call that blocks until the work that `body` returns has run.
CUresult call_and_wait(const char* name, const std::function<Frontier(Machine&)>& body);

// From now on, a call in a forked child or after the driver's own exit handler aborts.
void start_driver();

// For the controls, which are not driver calls.
struct Driver {
  std::mutex mutex;
  std::unique_ptr<Machine> machine;
  std::shared_ptr<Interceptor> interceptor;
};
Driver& driver();
void report(Machine& machine, const char* name, const Refusal& refusal);

}  // namespace jitalloc::simulator
