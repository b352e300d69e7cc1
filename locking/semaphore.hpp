// A weighted semaphore. Units are held only through reservations, so they can be neither leaked
// nor returned twice.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <utility>
#include <vector>

#include "jitalloc/locking/scheduler.hpp"
#include "jitalloc/locking/thread_id.hpp"

namespace jitalloc {

class Semaphore {
 public:
  class Reservation;
  class Claim;

  struct Waiting {
    ThreadId thread;
    std::size_t units;
    Deadline since;
  };

  // Later requests that fit may pass a waiting one this often. Then they queue behind it.
  static constexpr int kMostOvertakes = 64;
  static constexpr std::size_t kLargestCapacity = std::size_t{1} << 61;

  explicit Semaphore(std::size_t capacity);
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;
  ~Semaphore();

  // Waits for the units; empty if the deadline passes or `stop` is requested first.
  // Throws InvalidArgument at once when the capacity is, or becomes, less than `units`.
  std::optional<Reservation> acquire_until(std::size_t units, Deadline deadline,
                                           const std::stop_token& stop = {});
  Reservation acquire(std::size_t units);
  std::optional<Reservation> try_acquire(std::size_t units);
  // Ignores the queue. For holders whom the waiters are themselves waiting for.
  std::optional<Reservation> try_acquire_out_of_turn(std::size_t units);

  // Holders keep their units when the capacity shrinks below them.
  void resize(std::size_t capacity);

  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_.load(); }
  [[nodiscard]] std::size_t available() const noexcept;
  [[nodiscard]] std::size_t held() const;
  [[nodiscard]] bool has_waiters() const noexcept { return (state_.load() & kQueued) != 0; }

  // In the order of their turns.
  [[nodiscard]] std::vector<Waiting> waiters() const;

  // To be called around fork(). The child has none of the waiting threads.
  void before_fork() noexcept;
  void after_fork(bool in_child) noexcept;

  void validate() const;

 private:
  struct Queue;
  struct Waiter;

  // The state is twice the available units, which may be negative, plus this flag.
  static constexpr std::int64_t kQueued = 1;
  static constexpr std::int64_t scaled(std::size_t units) {
    return static_cast<std::int64_t>(units) * 2;
  }

  bool take(std::size_t units, std::int64_t barred) noexcept {
    if (units > kLargestCapacity) return false;
    interleave();
    std::int64_t state = state_.load(std::memory_order_relaxed);
    while ((state & barred) == 0 && state >= scaled(units)) {
      if (state_.compare_exchange_weak(state, state - scaled(units), std::memory_order_acquire,
                                       std::memory_order_relaxed)) {
        return true;
      }
    }
    return units == 0;
  }

  void release(std::size_t units) noexcept {
    interleave();
    const std::int64_t before = state_.fetch_add(scaled(units), std::memory_order_release);
    if ((before & kQueued) != 0) [[unlikely]]
      release_slow();
  }

  bool try_acquire_slow(std::size_t units);
  void release_slow() noexcept;
  void serve_queue() noexcept;

  std::atomic<std::int64_t> state_;
  std::atomic<std::size_t> capacity_;
  std::unique_ptr<Queue> queue_;
};

// Units that return when it is destroyed, on any thread. It must not outlive its semaphore.
class Semaphore::Reservation {
 public:
  Reservation() = default;
  Reservation(Reservation&& other) noexcept
      : owner_(other.owner_), units_(std::exchange(other.units_, 0)) {}
  Reservation& operator=(Reservation&& other) noexcept {
    Reservation taken(std::move(other));
    std::swap(owner_, taken.owner_);
    std::swap(units_, taken.units_);
    return *this;
  }
  ~Reservation() {
    if (units_ != 0) owner_->release(units_);
  }

  [[nodiscard]] std::size_t units() const noexcept { return units_; }
  // Moves some units to a new reservation; dropping that returns them. Throws if too few are held.
  Reservation split(std::size_t units);
  // Throws unless both come from one semaphore.
  void merge(Reservation&& other);

 private:
  friend Semaphore;
  Reservation(Semaphore* owner, std::size_t units) noexcept : owner_(owner), units_(units) {}

  Semaphore* owner_ = nullptr;
  std::size_t units_ = 0;
};

// A place in the queue. It lets a caller do other work between waits without losing its turn.
class Semaphore::Claim {
 public:
  Claim(Semaphore& semaphore, std::size_t units);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  // As `acquire_until`. A claim yields its units once.
  std::optional<Reservation> wait_until(Deadline deadline, const std::stop_token& stop = {});

  // For a caller that may find what it needs elsewhere, and keeps to the queue's order there too.
  [[nodiscard]] bool has_turn() const;
  void served_elsewhere();

 private:
  Semaphore& semaphore_;
  std::unique_ptr<Waiter> waiter_;
};

inline std::optional<Semaphore::Reservation> Semaphore::try_acquire(std::size_t units) {
  if (take(units, kQueued) || try_acquire_slow(units)) return Reservation(this, units);
  return std::nullopt;
}

inline std::optional<Semaphore::Reservation> Semaphore::try_acquire_out_of_turn(std::size_t units) {
  if (take(units, 0)) return Reservation(this, units);
  return std::nullopt;
}

inline std::optional<Semaphore::Reservation> Semaphore::acquire_until(std::size_t units,
                                                                      Deadline deadline,
                                                                      const std::stop_token& stop) {
  if (take(units, kQueued)) [[likely]]
    return Reservation(this, units);
  return Claim(*this, units).wait_until(deadline, stop);
}

inline Semaphore::Reservation Semaphore::acquire(std::size_t units) {
  return acquire_until(units, kNever).value();
}

}  // namespace jitalloc
