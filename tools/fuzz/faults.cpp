#include "jitalloc/tools/fuzz/faults.hpp"

#include <utility>

#include "jitalloc/locking/scheduler.hpp"
#include "jitalloc/tools/fuzz/board.hpp"
#include "jitalloc/tools/simulator/simulator.hpp"

namespace jitalloc::fuzz {
namespace {

constexpr int kDriverOutOfMemory = 2;
constexpr int kDriverUnknownError = 999;

constinit thread_local bool inside_library = false;
constinit thread_local bool thread_was_struck = false;
Faults* active_faults = nullptr;
simulator::Simulator* driver = nullptr;

}  // namespace

LibraryCall::LibraryCall() noexcept : outer_(std::exchange(inside_library, true)) {
  thread_was_struck = false;
}

LibraryCall::~LibraryCall() { inside_library = outer_; }

bool LibraryCall::was_struck() noexcept { return thread_was_struck; }

Faults::Faults(const Setup& setup) : setup_(setup) {
  active_faults = this;
  driver = simulator::Simulator::find();
  if (driver != nullptr)
    driver->intercept([this](std::string_view call) { return inside_library ? on_call(call) : 0; });
}

Faults::~Faults() {
  if (driver != nullptr) driver->intercept({});
  active_faults = nullptr;
}

void Faults::strike() {
  thread_was_struck = true;
  ++board().faults;
}

int Faults::on_call(std::string_view call) {
  interleave();
  // These only set a variable of the calling thread, and a driver never fails them by chance.
  if (call == "cuThreadExchangeStreamCaptureMode" || call == "cuCtxSetCurrent") return 0;
  const std::uint64_t number = ++calls;
  if (setup_.stall_every != 0 && number % setup_.stall_every == 0)
    pause_for(std::chrono::milliseconds(1));
  if (number == setup_.poison_call) {
    poisoned = leak_is_excused = true;
    strike();
    driver->poison();
  }
  if (number != setup_.fail_call) return 0;
  strike();
  if (call == "cuEventDestroy" || call == "cuDevicePrimaryCtxRelease") leak_is_excused = true;
  return number % 2 == 0 ? kDriverOutOfMemory : kDriverUnknownError;
}

bool Faults::fails_allocation() noexcept {
  if (!inside_library || active_faults == nullptr ||
      (driver != nullptr && driver->is_inside_call()))
    return false;
  if (++active_faults->allocations != active_faults->setup_.fail_allocation) return false;
  active_faults->strike();
  return true;
}

}  // namespace jitalloc::fuzz
