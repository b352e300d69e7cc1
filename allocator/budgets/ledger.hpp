// A shared budget's file, in shared memory. It has no lock, so a process that dies or stops at any
// instruction blocks nobody. Each member writes only its own seat, and holds a kernel lock on that
// seat's byte of the file. The kernel drops the lock when the member dies, whatever becomes of its
// id.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>

#include "jitalloc/allocator/budgets/budget_view.hpp"
#include "jitalloc/config/file_descriptor.hpp"
#include "jitalloc/config/units.hpp"

namespace jitalloc {

using Shared = std::atomic<std::uint64_t>;

struct alignas(256) Seat {
  // Odd while it is taken. The fields of the next group change only while it is even.
  Shared generation;

  std::int32_t pid;
  std::int32_t rank;  // or -1
  std::uint64_t guaranteed;
  std::array<char, 40> gpu;
  std::array<char, 96> command;

  Shared claimed;  // what it holds, and what it is trying to add
  Shared held;
  Shared ceiling;

  // A plea for memory. It lapses by itself, in case its writer has stopped.
  Shared wanted;
  Shared wants_spills;
  Shared plea_ends;
  // Of a caller with a deadline. The earliest has the first turn.
  Shared waiting_since;
  Shared idle_since;

  std::atomic<std::uint32_t> asked;  // the one field that others write
  std::atomic<std::uint32_t> answered;
};

class Ledger {
 public:
  static constexpr std::size_t kSeats = 255;

  // These throw InvalidArgument for a bad name, and BadSetting for a ledger that is corrupt, of
  // another version or another user's. The first is empty if it is missing, and the second if it is
  // there already.
  static std::optional<Ledger> open(const std::string& name);
  static std::optional<Ledger> create(const std::string& name, Size limit, bool by_first_member);
  static std::vector<std::string> list_names();
  // Even a corrupt one. False if it is missing. Throws InvalidArgument while it has members.
  static bool remove(const std::string& name);

  [[nodiscard]] const std::string& name() const { return name_; }
  // Throws DeviceFailure if the file has been damaged since. Call it before each use.
  void check() const;
  [[nodiscard]] bool is_sound() const noexcept { return find_damage() == nullptr; }
  [[nodiscard]] Size limit() const;
  void set_limit(Size limit) const;
  [[nodiscard]] bool was_made_by_member() const;

  // Null if the budget was removed meanwhile. `fill` sets the seat's fixed fields.
  Seat* take_seat(const std::function<void(Seat&)>& fill);
  // The seats of living members. It clears those of the dead.
  [[nodiscard]] std::vector<Seat*> members() const;
  // Gives up the seat, without touching it. A forked child does this, and has no mapping.
  void close() noexcept { file_.close(); }

 private:
  struct Contents;

  Ledger(std::string name, FileDescriptor file);
  [[nodiscard]] const char* find_damage() const;

  std::string name_;
  FileDescriptor file_;
  std::shared_ptr<Contents> contents_;
  const Seat* own_seat_ = nullptr;
};

BudgetMember describe(const Seat& seat);
// The shared clock's time, in nanoseconds.
std::uint64_t ledger_time();
inline bool pleads(const Seat& seat) { return seat.plea_ends > ledger_time(); }

}  // namespace jitalloc
