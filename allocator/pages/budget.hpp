// How many bytes of pages the pool may hold. Guarded by the pool's pages lock, except for the
// semaphore, where callers with a deadline queue.
#pragma once

#include "jitalloc/allocator/budgets/membership.hpp"
#include "jitalloc/config/settings.hpp"
#include "jitalloc/gpu/device.hpp"
#include "jitalloc/locking/semaphore.hpp"

namespace jitalloc {

// What the limit and the driver allow, at one moment.
struct Supply {
  std::size_t ceiling = 0;      // the most that the pool could hold in all
  std::size_t growth = 0;       // what it could add now
  std::size_t easy_growth = 0;  // the part of that which leaves others their room
  std::size_t owed = 0;         // what it holds beyond the limit, or of the room for others
};

class Budget {
 public:
  // While it lives, `pay` spends a waiter's granted units first. The rest then go back.
  class Prepayment {
   public:
    Prepayment(Budget& budget, Semaphore::Reservation units) : budget_(budget) {
      budget_.prepaid_ = std::move(units);
    }
    Prepayment(const Prepayment&) = delete;
    Prepayment& operator=(const Prepayment&) = delete;
    ~Prepayment() { budget_.prepaid_ = {}; }

   private:
    Budget& budget_;
  };

  Budget(Device& device, const Settings& settings);

  Supply measure(std::size_t physical_bytes);
  // Running work is served ahead of the queue, because its frees are what the queue waits for.
  std::optional<Semaphore::Reservation> pay(std::size_t bytes);
  void set_limit(std::size_t bytes);

  // Null unless a budget is shared with other processes. It needs no lock.
  [[nodiscard]] Membership* membership() const {
    return membership_ && !membership_->has_left() ? membership_.get() : nullptr;
  }

  // After the whole-process cap has taken its share.
  [[nodiscard]] std::size_t limit() const { return semaphore_.capacity(); }
  [[nodiscard]] std::size_t room() const { return room_; }
  [[nodiscard]] std::optional<std::size_t> process_limit() const { return process_limit_; }
  // What the process holds outside the pool, as last measured for the whole-process cap.
  [[nodiscard]] std::optional<std::size_t> outside() const { return outside_; }
  // As last measured, less what the pool has taken since.
  [[nodiscard]] std::optional<std::size_t> device_free(std::size_t physical_bytes) const {
    return within_reach_ ? std::optional(less_or_zero(*within_reach_, physical_bytes))
                         : std::nullopt;
  }
  Semaphore& semaphore() { return semaphore_; }

 private:
  void measure_outside(std::size_t physical_bytes);

  Device& device_;
  const std::unique_ptr<Membership> membership_;
  std::size_t own_limit_;
  std::size_t room_;
  std::optional<std::size_t> process_limit_;
  std::optional<std::size_t> outside_;
  std::optional<std::size_t> within_reach_;  // the pool's pages and the device's free memory
  bool warned_ = false;
  Semaphore semaphore_{0};
  Semaphore::Reservation prepaid_;
};

}  // namespace jitalloc
