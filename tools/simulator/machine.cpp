#include "jitalloc/tools/simulator/machine.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace jitalloc::simulator {
namespace {

std::atomic<bool> started{false};
std::atomic<const char*> gone{nullptr};  // why no call may be made any more

// A real driver may crash or hang in these cases, so nothing milder would do.
void abort_if(const char* reason, const char* name) {
  if (reason == nullptr) return;
  std::fprintf(stderr, "simulated driver: %s was called %s\n", name, reason);
  std::abort();
}

class CallScope {
 public:
  explicit CallScope(const char* name) {
    abort_if(gone.load(), name);
    abort_if(caller.inside_call ? "from a callback" : nullptr, name);
    caller.inside_call = true;
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() { caller.inside_call = false; }
};

CUresult intercept(const char* name) {
  std::unique_lock lock(driver().mutex);
  ++driver().machine->calls[name];
  const std::shared_ptr<Interceptor> interceptor = driver().interceptor;
  lock.unlock();
  return interceptor ? static_cast<CUresult>((*interceptor)(name)) : CUDA_SUCCESS;
}

void check(Machine& machine, Needs needs) {
  if (needs >= Needs::init && !started) throw Refusal{CUDA_ERROR_NOT_INITIALIZED};
  if (needs < Needs::context) return;
  if (caller.gpu < 0 || caller.gpu >= machine.hardware.gpus)
    throw Refusal{CUDA_ERROR_INVALID_CONTEXT};
  if (machine.sticky_error != CUDA_SUCCESS) throw Refusal{machine.sticky_error};
  if (needs == Needs::no_capture) machine.streams.check_unsafe_call(caller.capture_mode);
}

CUresult run(const char* name, Needs needs, const std::function<void(Machine&)>& body) {
  const std::lock_guard lock(driver().mutex);
  Machine& machine = *driver().machine;
  try {
    check(machine, needs);
    body(machine);
    return CUDA_SUCCESS;
  } catch (const Refusal& refusal) {
    report(machine, name, refusal);
    return refusal.result;
  }
}

}  // namespace

thread_local constinit Caller caller;

Driver& driver() {
  static auto* const instance = new Driver{{}, std::make_unique<Machine>(Hardware{}), {}};
  return *instance;
}

void report(Machine& machine, const char* name, const Refusal& refusal) {
  if (refusal.sticky) machine.sticky_error = refusal.result;
  if (refusal.violation != nullptr) {
    machine.violations.push_back(std::string(name) + " broke the rule that " + refusal.violation);
  }
}

void start_driver() {
  if (started.exchange(true)) return;
  pthread_atfork(nullptr, nullptr, [] { gone = "in a forked child"; });
  std::ignore = std::atexit([] { gone = "after the driver was torn down"; });
}

CUresult enter(const char* name, Needs needs, const std::function<void(Machine&)>& body) {
  const CallScope scope(name);
  const CUresult injected = intercept(name);
  return injected != CUDA_SUCCESS ? injected : run(name, needs, body);
}

CUresult call_and_wait(const char* name, const std::function<Frontier(Machine&)>& body) {
  Frontier awaited;
  CUresult result =
      call(name, Needs::no_capture, [&](Machine& machine) { awaited = body(machine); });
  const CallScope scope(name);
  for (bool finished = false; result == CUDA_SUCCESS;) {
    result = run(name, Needs::context,
                 [&](Machine& machine) { finished = machine.queue.finish(awaited); });
    if (finished) break;
    std::this_thread::sleep_for(std::chrono::microseconds(200));  // until a gate opens
  }
  return result;
}

}  // namespace jitalloc::simulator
