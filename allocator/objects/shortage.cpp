#include "jitalloc/allocator/objects/shortage.hpp"

#include "jitalloc/allocator/objects/acquisition.hpp"
#include "jitalloc/allocator/objects/lifetime.hpp"
#include "jitalloc/locking/waits.hpp"

namespace jitalloc {
namespace {

constexpr auto kPause = std::chrono::milliseconds(1);
// The figures are read one by one while other threads run, so no single look is believed.
constexpr int kLooksToBeSure = 3;

}  // namespace

Shortage::~Shortage() {
  stop_waiting();
  run_due_callbacks(store_);
}

bool Shortage::attempt(const std::function<void()>& allocate) {
  if (home_ == nullptr) {
    allocate();
    return true;
  }
  {
    const std::lock_guard turn(store_.placing);
    const bool another_ran = store_.locks.another_holder_runs();
    try {
      allocate();
      stop_waiting();
      return true;
    } catch (const OutOfMemory& refusal) {
      consider(refusal, another_ran);
    }
  }
  const WaitNotice notice("device memory");
  if (hopeless_looks_ == 0) pause_for(kPause);
  return false;
}

void Shortage::consider(const OutOfMemory& refusal, bool another_ran) {
  const Statistics& pool = refusal.statistics();
  const Home::Occupancy held = home_->occupancy();
  const bool holds_some = store_.locks.holds_an_object();
  const bool could_fit = refusal.requested_bytes() <= pool.obtainable_bytes() + pool.trapped_bytes +
                                                          held.idle_bytes + held.busy_bytes;
  if (!could_fit || held.busy_bytes == 0 || !store_.locks.another_holder_exists()) {
    if (!could_fit || ++hopeless_looks_ == kLooksToBeSure) throw home_->pool.explain(refusal);
    return;
  }
  hopeless_looks_ = 0;
  if (time_now() >= deadline_) refuse_late("memory that other threads hold");

  if (!std::exchange(waits_, true)) store_.locks.note_waiting(true);
  if (holds_some && !std::exchange(starves_, true)) ++store_.starving;
  const bool all_are_stuck = !another_ran && !store_.locks.another_holder_runs();
  store_.looks_while_stuck = all_are_stuck ? store_.looks_while_stuck + 1 : 0;
  if (!holds_some || store_.looks_while_stuck < 2 * kLooksToBeSure) return;
  store_.told_to_retry.insert(this_thread());
  store_.looks_while_stuck = 0;
  stop_waiting();
  throw Retry(
      "every thread that holds device memory is waiting for more; release this thread's accesses, "
      "and try again");
}

void Shortage::stop_waiting() noexcept {
  if (std::exchange(waits_, false)) store_.locks.note_waiting(false);
  if (std::exchange(starves_, false)) --store_.starving;
}

void give_way_if_told(StoreState& store, Deadline deadline) {
  if (store.locks.holds_an_object()) return;
  if (const std::lock_guard turn(store.placing); store.told_to_retry.erase(this_thread()) == 0)
    return;
  deadline = std::min(deadline, time_now() + std::chrono::seconds(1));
  while (store.starving != 0 && time_now() < deadline) pause_for(kPause);
}

}  // namespace jitalloc
