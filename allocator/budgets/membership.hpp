// One pool's seat in a shared budget: what it may hold, beside the others on its GPU.
//
// A member may grow while the GPU's members hold no more than the limit in all. Beyond its own
// guarantee, it must also leave the others theirs.
#pragma once

#include "jitalloc/allocator/budgets/ledger.hpp"
#include "jitalloc/config/settings.hpp"
#include "jitalloc/gpu/device.hpp"

namespace jitalloc {

class Membership {
 public:
  // Makes the budget if there is none. Throws BadSetting.
  Membership(Device& device, const Settings& settings);

  // The rest throw DeviceFailure if the ledger has been damaged.

  [[nodiscard]] std::size_t limit() const;
  // How much more it could hold now. Negative after the limit was lowered, or a guarantee was
  // given.
  [[nodiscard]] std::int64_t room() const;
  [[nodiscard]] BudgetView view() const;

  // Only one thread at a time may call these two. The first comes before pages are made.
  [[nodiscard]] bool try_to_hold(std::size_t bytes);
  void hold_only(std::size_t bytes) noexcept;

  [[nodiscard]] Seat& seat() const;
  [[nodiscard]] std::vector<Seat*> neighbours() const;

  // A forked child is no member.
  [[nodiscard]] bool has_left() const noexcept { return seat_ == nullptr; }
  void leave_after_fork() noexcept;

 private:
  [[nodiscard]] std::int64_t room_beyond(std::size_t own_bytes) const;

  const std::size_t capacity_;
  std::optional<Ledger> ledger_;
  Seat* seat_ = nullptr;
};

}  // namespace jitalloc
