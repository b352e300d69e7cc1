// Tracked objects: arrays that go to a device just in time, and spill to the host when they are
// idle and the device is full. docs/objects.md describes them. Any thread may call any member.
#pragma once

#include <functional>
#include <vector>

#include "jitalloc/allocator/object_statistics.hpp"
#include "jitalloc/allocator/pool.hpp"
#include "jitalloc/locking/hierarchy.hpp"

namespace jitalloc {

enum class AccessMode {
  read,
  write,      // and read
  overwrite,  // every element of the view, so nothing is fetched for it
};

// Where the data is wanted, and for which stream's work.
struct Side {
  static Side host() { return {}; }

  int device = kHostMemory;
  Stream stream = nullptr;
};

struct Operand {
  Operand(ObjectId id, AccessMode how) : object(id), mode(how) {}
  // The view lies in the object's storage, and need only outlast the call.
  Operand(ObjectId id, AccessMode how, const Shape& part) : object(id), mode(how), view(&part) {}

  ObjectId object;
  AccessMode mode;
  const Shape* view = nullptr;
};

struct Inventory;
struct StoreState;
struct TrackedObject;
class Event;

// Keeps an object's copy at its address, even past `destroy`. Any thread may release it. It gives
// no right to the data: that takes an Access.
class [[nodiscard]] Pin {
 public:
  Pin() = default;
  Pin(Pin&& other) noexcept { *this = std::move(other); }
  Pin& operator=(Pin&& other) noexcept {
    std::swap(object_, other.object_);
    std::swap(data_, other.data_);
    std::swap(is_lasting_, other.is_lasting_);
    if (this != &other) other.reset();
    return *this;
  }
  ~Pin() { reset(); }

  [[nodiscard]] void* data() const noexcept { return data_; }
  void reset() noexcept;

 private:
  friend class Access;
  friend class Acquisition;

  TrackedObject* object_ = nullptr;
  void* data_ = nullptr;
  bool is_lasting_ = false;
};

// The right to a view. On a device, queue the work on the side's stream before releasing it.
// The thread that made it must release it, and the stream must outlive it.
class [[nodiscard]] Access {
 public:
  Access() = default;
  Access(Access&& other) noexcept
      : lock_(std::move(other.lock_)), hold_(std::exchange(other.hold_, {})) {}
  Access& operator=(Access&& other) noexcept {
    if (this == &other) return *this;
    release();
    lock_ = std::move(other.lock_);
    hold_ = std::exchange(other.hold_, {});
    return *this;
  }
  ~Access() { release(); }

  // The view's element at index 0.
  template <class Element = void>
  [[nodiscard]] Element* data() const noexcept {
    return static_cast<Element*>(hold_.data);
  }
  void release() noexcept {
    if (hold_.object != nullptr) finish();
  }
  // Keeps `data` valid after the release. Throws InvalidArgument if that has come already.
  Pin pin() const;

 private:
  friend class Acquisition;
  void finish() noexcept;

  struct Hold {
    TrackedObject* object = nullptr;
    void* data = nullptr;
    Event* use = nullptr;  // to record at the end; null on the host
    Stream stream = nullptr;
  };

  LockGuard lock_;
  Hold hold_;
};

class ObjectStore {
 public:
  // Gives the pool of each device, of its pinned memory and of the host. They outlive the store.
  using Pools = std::function<Pool&(int ordinal)>;

  explicit ObjectStore(Pools pools);
  // No access or pin may be left. The objects that are go as by `destroy`.
  ~ObjectStore();

  // Its elements are zero, and take no memory until they are used. The shape is dense in some
  // order. The object carries this thread's tag.
  ObjectId create(const Shape& shape);
  // The same over the caller's buffer, on the host or a device, which is never moved or freed.
  // On a device, work that is queued on the side's stream may still be writing it. `on_release`
  // runs after `destroy`, once the buffer is up to date and idle; if this throws, it never does.
  ObjectId adopt(void* buffer, const Shape& shape, Side side,
                 std::function<void()> on_release = {});
  // The handle is stale at once. The memory goes when the last access and pin have.
  void destroy(ObjectId object);

  // Places the object, copies what is stale, locks the view, and orders the stream after earlier
  // users. It waits for locks, and for memory that other threads' accesses hold. It throws
  // TimedOut at the deadline, OutOfMemory if no wait could help, and Retry if this thread must
  // release its accesses so that another can go on.
  Access access(const Operand& operand, Side side, Deadline deadline = kNever);
  // The same for all the operands of one operation, which then cannot deadlock.
  std::vector<Access> prepare(const std::vector<Operand>& operands, Side side,
                              Deadline deadline = kNever);
  void prefetch(ObjectId object, Side side, Deadline deadline = kNever);
  Pin pin(ObjectId object, Side side, Deadline deadline = kNever);

  [[nodiscard]] Shape shape(ObjectId object) const;
  [[nodiscard]] Placement placement(ObjectId object) const;
  [[nodiscard]] ObjectStatistics statistics() const;
  // For dumps. It skips what is still locked at the deadline.
  [[nodiscard]] Inventory inventory(Deadline deadline) const;
  void validate() const;

 private:
  [[nodiscard]] StoreState& open_state() const;

  std::unique_ptr<StoreState> state_;
};

}  // namespace jitalloc
