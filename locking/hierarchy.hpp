// The four levels of lock: global, object, shape and externals. Each takes those that it implies.
// docs/objects.md has the rules; breaking one throws LockOrderError, which names both locks.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "jitalloc/buffers/shape.hpp"
#include "jitalloc/locking/scheduler.hpp"
#include "jitalloc/locking/thread_id.hpp"

namespace jitalloc {

// Never 0. Once its object is gone it is stale, and using it throws InvalidArgument.
enum class ObjectId : std::uint64_t {};

// Objects are locked in the order of this. A later object may reuse it.
constexpr std::uint32_t index_of(ObjectId object) { return static_cast<std::uint32_t>(object); }

enum class LockLevel : std::uint8_t { global, object, shape, externals };
enum class LockMode : std::uint8_t { read, write };

// As a deadline, makes a try-lock: it waits for nothing, and so may come in any order.
inline constexpr Deadline kAtOnce = Deadline::min();

struct LockRequest {
  static LockRequest global(LockMode mode) { return {LockLevel::global, mode}; }
  static LockRequest externals(LockMode mode) { return {LockLevel::externals, mode}; }
  static LockRequest of(ObjectId object, LockMode mode) {
    return {LockLevel::object, mode, object};
  }
  static LockRequest of(ObjectId object, const Shape& view, LockMode mode) {
    return {LockLevel::shape, mode, object, &view};
  }

  [[nodiscard]] std::string to_string() const;

  LockLevel level = LockLevel::global;
  LockMode mode = LockMode::read;
  ObjectId object{};
  const Shape* view = nullptr;  // null for all of the object. It need only outlast the call.
  // The caller will wait for no other lock while it holds this one. Waiting for it then cannot
  // deadlock, and like a shape lock it may be asked for out of order.
  bool is_brief = false;
};

// A thread that holds a lock, or waits for one.
struct LockUse {
  std::string lock;
  ThreadId thread = kNoThread;
  bool waits = false;
};

struct LockClaim;
struct ThreadLocks;

// False if it holds nothing. The thread that took the lock must be the one to release it.
class [[nodiscard]] LockGuard {
 public:
  LockGuard() = default;
  LockGuard(LockGuard&& other) noexcept
      : thread_(std::exchange(other.thread_, nullptr)),
        claim_(other.claim_),
        is_global_write_(other.is_global_write_) {}
  LockGuard& operator=(LockGuard&& other) noexcept {
    if (this == &other) return *this;
    unlock();
    thread_ = std::exchange(other.thread_, nullptr);
    claim_ = other.claim_;
    is_global_write_ = other.is_global_write_;
    return *this;
  }
  ~LockGuard() { unlock(); }

  explicit operator bool() const noexcept { return thread_ != nullptr; }
  void unlock() noexcept {
    if (thread_ != nullptr) release();
  }

 private:
  friend class LockHierarchy;
  void release() noexcept;

  ThreadLocks* thread_ = nullptr;
  LockClaim* claim_ = nullptr;
  bool is_global_write_ = false;
};

// It must outlive its guards.
class LockHierarchy {
 public:
  LockHierarchy();
  ~LockHierarchy();

  ObjectId attach();
  // Holders keep their locks. Waiters, and all who come later, get InvalidArgument.
  void detach(ObjectId object);

  // The guard is false if the deadline passes first.
  LockGuard lock(const LockRequest& request, Deadline deadline = kNever);
  LockGuard try_lock(const LockRequest& request) { return lock(request, kAtOnce); }
  // Takes all, in a safe order, or none. The guards match the requests.
  [[nodiscard]] bool lock_all(std::span<const LockRequest> requests, std::span<LockGuard> guards,
                              Deadline deadline = kNever);

  // These let a caller that waits for something else, such as memory, see a deadlock coming.
  [[nodiscard]] bool holds_an_object();
  void note_waiting(bool waits);
  [[nodiscard]] bool another_holder_exists();
  [[nodiscard]] bool another_holder_runs();

  // Without the global reads that other locks imply. It skips an object whose records are still
  // busy at the deadline, and stops after `most`.
  [[nodiscard]] std::vector<LockUse> uses(Deadline deadline, std::size_t most) const;

  // Throws Corruption if two locks that conflict are held.
  void validate() const;

 private:
  struct State;

  LockGuard lock_globally(ThreadLocks& thread, LockMode mode, Deadline deadline);
  bool lock_one_object(std::span<const LockRequest*> group, const LockRequest* first,
                       std::span<LockGuard> guards, Deadline deadline);

  std::unique_ptr<State> state_;
};

}  // namespace jitalloc
