// How the members of a budget ask each other for memory, and take turns.
#pragma once

#include <functional>

#include "jitalloc/allocator/budgets/membership.hpp"
#include "jitalloc/locking/scheduler.hpp"

namespace jitalloc {

struct Plea {
  std::size_t bytes = 0;
  bool wants_spills = false;  // of idle objects, beyond caches
};

// Whether the neighbours hold that much beyond their guarantees.
bool could_be_given(const Membership& member, std::size_t bytes);
// Returns once they have all answered or died, `is_met` holds, or the deadline has come.
void plead(const Membership& member, Plea plea, Deadline deadline,
           const std::function<bool()>& is_met);

// A thread that answers the neighbours' pleas, for as long as this lives.
class Responder {
 public:
  Responder(const Membership& member, std::function<void(Plea)> give);
  Responder(const Responder&) = delete;
  Responder& operator=(const Responder&) = delete;
  ~Responder() { stop(kNever); }

  // Lets an answer that is under way end first, unless that takes past the deadline.
  void stop(Deadline deadline) noexcept;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// A caller with a deadline, as the other members see it.
class Turn {
 public:
  enum class Standing { may_try, must_wait, must_give_up };

  explicit Turn(const Membership& member);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

  // Call it at each look. `activity` is any figure that changes while this process uses its pool.
  Standing look(std::size_t shortfall, std::uint64_t activity);

 private:
  const Membership& member_;
  const std::uint64_t since_ = ledger_time();
  std::uint64_t last_saw_runner_ = since_;
  std::optional<std::uint64_t> activity_;
};

}  // namespace jitalloc
