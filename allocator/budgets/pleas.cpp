#include "jitalloc/allocator/budgets/pleas.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/config/background_thread.hpp"

namespace jitalloc {
namespace {

constexpr std::uint64_t kPleaLife = 200'000'000;
// A process whose other threads are at work may yet free what it holds.
constexpr std::uint64_t kStillnessOfDeadlock = 1'000'000'000;

void ring(Seat& seat) {
  ++seat.asked;
  syscall(SYS_futex, &seat.asked, FUTEX_WAKE, 1, nullptr, nullptr, 0);
}

void wait_for_ring(Seat& seat, std::uint32_t seen) {
  const timespec longest{.tv_sec = 1};
  syscall(SYS_futex, &seat.asked, FUTEX_WAIT, seen, &longest, nullptr, 0);
}

void publish(Seat& seat, Plea plea) {
  seat.wanted = plea.bytes;
  seat.wants_spills = std::uint64_t{plea.wants_spills};
  seat.plea_ends = ledger_time() + kPleaLife;
}

std::size_t spare_of(const Seat& seat) { return less_or_zero(seat.held, seat.guaranteed); }

bool waits(const Seat* seat) { return seat->waiting_since != 0 && pleads(*seat); }

Plea sum_of_pleas(const Membership& member) {
  Plea all;
  for (const Seat* other : member.neighbours()) {
    if (!pleads(*other)) continue;
    all.bytes += std::min<std::size_t>(other->wanted, kLargestSize);
    all.wants_spills = all.wants_spills || other->wants_spills != 0;
  }
  all.bytes = std::min(all.bytes, spare_of(member.seat()));
  return all;
}

}  // namespace

bool could_be_given(const Membership& member, std::size_t bytes) {
  std::size_t spare = 0;
  for (const Seat* other : member.neighbours()) spare += spare_of(*other);
  return spare >= bytes;
}

void plead(const Membership& member, Plea plea, Deadline deadline,
           const std::function<bool()>& is_met) {
  publish(member.seat(), plea);
  std::vector<std::pair<const Seat*, std::uint32_t>> asked;
  for (Seat* other : member.neighbours()) {
    if (spare_of(*other) == 0) continue;
    ring(*other);
    asked.emplace_back(other, other->asked);
  }
  for (auto pause = std::chrono::microseconds(20);
       !asked.empty() && !is_met() && time_now() < deadline;) {
    pause_for(pause);
    pause = std::min(pause + pause / 4, std::chrono::microseconds(2000));
    publish(member.seat(), plea);
    const std::vector<Seat*> living = member.neighbours();
    std::erase_if(asked, [&](const auto& one) {
      return std::ranges::find(living, one.first) == living.end() ||
             std::int32_t(one.first->answered - one.second) >= 0;
    });
  }
  if (member.seat().waiting_since == 0) member.seat().plea_ends = 0;
}

struct Responder::State {
  void answer_all() {
    for (std::uint32_t seen = member->seat().answered; !is_stopped;) {
      wait_for_ring(member->seat(), seen);
      const std::uint32_t asked = member->seat().asked;
      if (is_stopped || std::exchange(seen, asked) == asked) continue;
      best_effort("answering a neighbour", [this] {
        if (const Plea plea = sum_of_pleas(*member); plea.bytes != 0) give(plea);
      });
      member->seat().answered = seen;
    }
  }

  const Membership* member;
  std::function<void(Plea)> give;
  std::atomic<bool> is_running{true};
  std::atomic<bool> is_stopped{false};
};

Responder::Responder(const Membership& member, std::function<void(Plea)> give)
    : state_(new State{&member, std::move(give)}) {
  start_background_thread("jitalloc-budget", [state = state_] {
    best_effort("watching a budget", [&] { state->answer_all(); });
    state->is_running = false;
  });
}

void Responder::stop(Deadline deadline) noexcept {
  if (state_->is_stopped.exchange(true) || state_->member->has_left()) return;
  best_effort("leaving a budget", [this] { ring(state_->member->seat()); });
  while (state_->is_running && Clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::microseconds(100));
}

Turn::Turn(const Membership& member) : member_(member) {}

Turn::~Turn() {
  best_effort("ending a wait", [this] {
    Seat& own = member_.seat();
    if (std::uint64_t since = since_; own.waiting_since.compare_exchange_strong(since, 0))
      own.plea_ends = 0;
  });
}

Turn::Standing Turn::look(std::size_t shortfall, std::uint64_t activity) {
  Seat& own = member_.seat();
  // Of a process's own waiters, the one that gets here first speaks for all.
  std::uint64_t nobody = 0;
  own.waiting_since.compare_exchange_strong(nobody, since_);
  if (std::exchange(activity_, activity) != activity) own.idle_since = ledger_time();
  publish(own, {shortfall, true});

  std::vector<Seat*> others = member_.neighbours();
  const auto is_ahead = [&](const Seat* other) {
    return waits(other) && other->waiting_since < own.waiting_since;
  };
  const bool is_first = std::ranges::none_of(others, is_ahead);
  std::erase_if(others, [](const Seat* other) { return spare_of(*other) == 0; });
  if (!std::ranges::all_of(others, waits)) last_saw_runner_ = ledger_time();
  // By the end of that time, each waiter ahead has looked at what the last runner left, or lapsed.
  if (ledger_time() < last_saw_runner_ + kPleaLife)
    return is_first ? Standing::may_try : Standing::must_wait;

  // Nobody who holds memory is running, so there is no turn to wait for: whoever fits must go.
  const auto is_still = [](const Seat* seat) {
    return seat->idle_since + kStillnessOfDeadlock < ledger_time();
  };
  const bool is_deadlock = shortfall != 0 && !others.empty() && spare_of(own) != 0 &&
                           is_still(&own) && std::ranges::all_of(others, is_still);
  return is_deadlock && std::ranges::all_of(others, is_ahead) ? Standing::must_give_up
                                                              : Standing::may_try;
}

}  // namespace jitalloc
