// One call's way to its operands. If all are in place it only locks them; otherwise it pins them,
// finds them memory, brings them up to date, and then locks them.
#pragma once

#include "jitalloc/allocator/objects/movement.hpp"

namespace jitalloc {

class Acquisition {
 public:
  Acquisition(StoreState& store, std::span<const Operand> operands, Side side, Deadline deadline);

  // One access for each operand.
  void acquire(std::span<Access> accesses);
  // For the first operand. The pin is the caller's to keep.
  Pin pin_for_good();

 private:
  bool try_in_place(std::span<Access> accesses);
  [[gnu::noinline]] bool try_all_in_place(std::span<Access> accesses);
  void lock_views(std::span<Access> accesses);
  [[nodiscard]] bool is_ready(TrackedObject& object, const Operand& operand) const;
  void begin_use(TrackedObject& object, const Operand& operand, Access& access) const;
  void commit(TrackedObject& object, const Operand& operand) const noexcept;
  void abandon(std::span<Access> accesses) const noexcept;

  [[gnu::noinline]] void acquire_slow(std::span<Access> accesses);
  [[nodiscard]] Pin pin(const Operand& operand) const;
  std::vector<Pin> place();
  void fetch_from_other_device(const Operand& operand);
  void bring_up_to_date(TrackedObject& object, const Operand& operand);
  LockGuard lock_for_moving(ObjectId object);

  StoreState& store_;
  std::span<const Operand> operands_;
  Venue venue_;
  Deadline deadline_;
};

[[gnu::noinline]] [[noreturn]] void refuse_late(const char* awaited);

}  // namespace jitalloc
