#include "jitalloc/locking/semaphore.hpp"

#include <boost/intrusive/list.hpp>
#include <fmt/core.h>

#include <algorithm>

#include "jitalloc/config/error.hpp"
#include "jitalloc/locking/signal.hpp"

namespace jitalloc {

struct Semaphore::Waiter : boost::intrusive::list_base_hook<> {
  enum class Outcome { waiting, granted, too_large, collected };

  explicit Waiter(std::size_t wanted) : units(wanted) {}
  [[nodiscard]] bool overdue() const { return overtakes >= kMostOvertakes; }

  std::size_t units;
  ThreadId thread = this_thread();
  Deadline since = time_now();
  int overtakes = 0;
  Outcome outcome = Outcome::waiting;
  Signal signal{"budget"};
};

struct Semaphore::Queue {
  using List = boost::intrusive::list<Waiter>;

  // The first waiter has been passed at least as often as any other, so it speaks for all.
  [[nodiscard]] bool may_overtake() const { return waiters.empty() || !waiters.front().overdue(); }

  void overtake_all_before(const List::iterator& end) {
    std::for_each(waiters.begin(), end, [](Waiter& passed) { ++passed.overtakes; });
  }

  List::iterator settle(const List::iterator& waiter, Waiter::Outcome outcome) {
    waiter->outcome = outcome;
    waiter->signal.notify();
    return waiters.erase(waiter);
  }

  Mutex mutex{"semaphore"};
  List waiters;
};

namespace {

std::size_t checked_capacity(std::size_t capacity) {
  if (capacity > Semaphore::kLargestCapacity) {
    throw InvalidArgument(fmt::format("a semaphore cannot hold {} units", capacity));
  }
  return capacity;
}

}  // namespace

Semaphore::Semaphore(std::size_t capacity)
    : state_(scaled(checked_capacity(capacity))),
      capacity_(capacity),
      queue_(std::make_unique<Queue>()) {}

Semaphore::~Semaphore() = default;

std::size_t Semaphore::available() const noexcept {
  return static_cast<std::size_t>(std::max<std::int64_t>(state_.load() >> 1, 0));
}

std::size_t Semaphore::held() const {
  const std::lock_guard lock(queue_->mutex);
  return static_cast<std::size_t>(static_cast<std::int64_t>(capacity()) - (state_.load() >> 1));
}

std::vector<Semaphore::Waiting> Semaphore::waiters() const {
  const std::lock_guard lock(queue_->mutex);
  std::vector<Waiting> all;
  for (const Waiter& waiter : queue_->waiters)
    all.push_back({waiter.thread, waiter.units, waiter.since});
  return all;
}

bool Semaphore::try_acquire_slow(std::size_t units) {
  if (!has_waiters()) return take(units, kQueued);
  const std::lock_guard lock(queue_->mutex);
  serve_queue();
  if (!queue_->may_overtake() || !take(units, 0)) return false;
  queue_->overtake_all_before(queue_->waiters.end());
  return true;
}

void Semaphore::release_slow() noexcept {
  const std::lock_guard lock(queue_->mutex);
  serve_queue();
}

void Semaphore::serve_queue() noexcept {
  auto& waiters = queue_->waiters;
  for (auto waiter = waiters.begin(); waiter != waiters.end();) {
    const bool has_turn = waiter == waiters.begin() || queue_->may_overtake() || waiter->units == 0;
    if (waiter->units > capacity()) {
      waiter = queue_->settle(waiter, Waiter::Outcome::too_large);
    } else if (has_turn && take(waiter->units, 0)) {
      queue_->overtake_all_before(waiter);
      waiter = queue_->settle(waiter, Waiter::Outcome::granted);
    } else {
      ++waiter;
    }
  }
  if (waiters.empty()) state_.fetch_and(~kQueued);
}

void Semaphore::resize(std::size_t capacity) {
  checked_capacity(capacity);
  const std::lock_guard lock(queue_->mutex);
  state_.fetch_add(scaled(capacity) - scaled(capacity_.exchange(capacity)));
  serve_queue();
}

void Semaphore::before_fork() noexcept { queue_->mutex.lock(); }

void Semaphore::after_fork(bool in_child) noexcept {
  if (in_child) {
    queue_->waiters.clear();
    serve_queue();
  }
  queue_->mutex.unlock();
}

void Semaphore::validate() const {
  const std::lock_guard lock(queue_->mutex);
  ensure(available() <= capacity(), "a semaphore has no more units than its capacity");
  ensure(has_waiters() != queue_->waiters.empty(), "a semaphore's flag matches its queue");
  ensure(std::ranges::is_sorted(queue_->waiters, std::greater{}, &Waiter::overtakes),
         "an earlier waiter has been passed at least as often");
}

Semaphore::Reservation Semaphore::Reservation::split(std::size_t units) {
  if (units > units_) {
    throw InvalidArgument(fmt::format("cannot split {} units from {}", units, units_));
  }
  units_ -= units;
  return {owner_, units};
}

void Semaphore::Reservation::merge(Reservation&& other) {
  if (other.units_ == 0 || &other == this) return;
  if (units_ != 0 && owner_ != other.owner_) {
    throw InvalidArgument("cannot merge reservations of different semaphores");
  }
  owner_ = other.owner_;
  units_ += std::exchange(other.units_, 0);
}

Semaphore::Claim::Claim(Semaphore& semaphore, std::size_t units)
    : semaphore_(semaphore), waiter_(std::make_unique<Waiter>(units)) {
  const std::lock_guard lock(semaphore_.queue_->mutex);
  semaphore_.queue_->waiters.push_back(*waiter_);
  // The flag goes up before the units are looked at, so that no release slips between the two.
  semaphore_.state_.fetch_or(kQueued);
  semaphore_.serve_queue();
}

Semaphore::Claim::~Claim() {
  Queue& queue = *semaphore_.queue_;
  const std::lock_guard lock(queue.mutex);
  if (waiter_->is_linked()) queue.waiters.erase(queue.waiters.iterator_to(*waiter_));
  if (waiter_->outcome == Waiter::Outcome::granted) {
    semaphore_.state_.fetch_add(scaled(waiter_->units));
  }
  semaphore_.serve_queue();
}

bool Semaphore::Claim::has_turn() const {
  const Queue& queue = *semaphore_.queue_;
  const std::lock_guard lock(semaphore_.queue_->mutex);
  return queue.may_overtake() || &queue.waiters.front() == waiter_.get();
}

void Semaphore::Claim::served_elsewhere() {
  Queue& queue = *semaphore_.queue_;
  const std::lock_guard lock(queue.mutex);
  if (waiter_->is_linked()) queue.overtake_all_before(queue.waiters.iterator_to(*waiter_));
}

std::optional<Semaphore::Reservation> Semaphore::Claim::wait_until(Deadline deadline,
                                                                   const std::stop_token& stop) {
  using Outcome = Waiter::Outcome;
  Mutex& mutex = semaphore_.queue_->mutex;
  const std::stop_callback wake(stop, [&] {
    const std::lock_guard lock(mutex);
    waiter_->signal.notify();
  });
  std::unique_lock lock(mutex);
  while (waiter_->outcome == Outcome::waiting && !stop.stop_requested() && time_now() < deadline) {
    waiter_->signal.wait_until(lock, deadline);
  }
  if (waiter_->outcome == Outcome::too_large) {
    throw InvalidArgument(fmt::format("{} units are more than the semaphore's capacity of {}",
                                      waiter_->units, semaphore_.capacity()));
  }
  if (waiter_->outcome != Outcome::granted) return std::nullopt;
  waiter_->outcome = Outcome::collected;
  return Reservation(&semaphore_, waiter_->units);
}

}  // namespace jitalloc
