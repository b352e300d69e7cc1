#include "jitalloc/tools/fuzz/lockstep.hpp"

#include <sched.h>

#include <thread>

#include "jitalloc/tools/fuzz/board.hpp"
#include "jitalloc/tools/fuzz/watchdog.hpp"

namespace jitalloc::fuzz {
namespace {

void take_turn(sem_t& turn) {
  while (sem_wait(&turn) != 0) {
  }
}

// Threads that take turns hand over several times faster on one core.
void share_core(int core) {
  cpu_set_t cores{};
  CPU_SET(core, &cores);
  sched_setaffinity(0, sizeof cores, &cores);
}

}  // namespace

thread_local Lockstep::Seat* Lockstep::own_seat = nullptr;

Lockstep::Lockstep(std::size_t threads, std::uint64_t seed)
    : seats_(threads), random_(seed), switch_odds_(std::uint64_t{2} << random_() % 7) {
  for (Seat& seat : seats_) sem_init(&seat.turn, 0, 0);
  scheduler = this;
}

Lockstep::~Lockstep() { scheduler = nullptr; }

void Lockstep::run(std::size_t threads, std::uint64_t seed,
                   const std::function<void(std::size_t)>& work) {
  Lockstep lockstep(threads, seed);
  const int core = sched_getcpu();
  std::vector<std::jthread> running(threads);
  for (std::size_t thread = 0; thread < threads; ++thread) {
    running[thread] = std::jthread([&, thread] {
      share_core(core);
      Seat& seat = *(own_seat = &lockstep.seats_[thread]);
      take_turn(seat.turn);
      // Made first and so destroyed last: the library's own thread-local objects still take turns.
      thread_local const std::shared_ptr<void> leave(nullptr, [&](void*) {
        own_seat->left = true;
        lockstep.hand_over();
      });
      work(thread);
    });
  }
  sem_post(&lockstep.choose()->turn);
}

void Lockstep::run_in_new_thread(const std::function<void()>& work) {
  std::thread([&work, seat = own_seat] {
    own_seat = seat;
    work();
  }).join();
}

Lockstep::Seat* Lockstep::choose() noexcept {
  for (;;) {
    Seat* chosen = nullptr;
    Seat* earliest = nullptr;
    std::uint64_t ready = 0;
    for (Seat& seat : seats_) {
      if (seat.left) continue;
      if (earliest == nullptr || seat.wakes_at < earliest->wakes_at) earliest = &seat;
      if (seat.wakes_at <= now_ && random_() % ++ready == 0) chosen = &seat;
    }
    if (chosen != nullptr || earliest == nullptr) return chosen;
    if (earliest->wakes_at == kNever) report_hang("every thread waits for another");
    now_ = earliest->wakes_at;
  }
}

void Lockstep::hand_over() noexcept {
  Seat* const next = choose();
  if (next == nullptr || next == own_seat) return;
  ++board().switches;
  add_to_digest(static_cast<std::uint64_t>(next - seats_.data()));
  const bool returns = !own_seat->left;
  sem_post(&next->turn);
  if (returns) take_turn(own_seat->turn);
}

void Lockstep::may_switch() noexcept {
  now_ += std::chrono::microseconds(1);
  if (seats_.size() > 1 && random_() % switch_odds_ == 0) hand_over();
}

void Lockstep::wait(const void* channel, Deadline deadline) noexcept {
  own_seat->channel = channel;
  own_seat->wakes_at = deadline;
  hand_over();
}

void Lockstep::wake(const void* channel) noexcept {
  for (Seat& seat : seats_) {
    if (seat.channel == channel) seat.wakes_at = {};
  }
}

}  // namespace jitalloc::fuzz
