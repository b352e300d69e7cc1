// The lock hierarchy by itself. Each holder marks the cells that its lock covers.
#include <list>

#include "jitalloc/tools/fuzz/operations.hpp"
#include "jitalloc/tools/fuzz/worker.hpp"

namespace jitalloc::fuzz {
namespace {

struct Wish {
  Wish(World& world, std::minstd_rand& random)
      : slot(random() % world.lockables.size()),
        part(Rectangle::some(random)),
        view(part.in(grid_of(1))) {
    const LockMode mode = random() % 2 == 0 ? LockMode::read : LockMode::write;
    const ObjectId object = world.lockables.at(slot);
    const auto kind = random() % 32;
    request = kind == 0   ? LockRequest::global(mode)
              : kind < 3  ? LockRequest::externals(mode)
              : kind < 10 ? LockRequest::of(object, mode)
                          : LockRequest::of(object, view, mode);
  }

  std::size_t slot;
  Rectangle part;
  Shape view;
  LockRequest request;
};

// Checks, while it lives, that no other thread holds a lock that conflicts.
class Witness {
 public:
  Witness(Worker& worker, const Wish& wish) : world_(worker.world) {
    const LockRequest& request = wish.request;
    const bool writes = request.mode == LockMode::write;
    const auto object = static_cast<std::uint64_t>(request.object);
    const std::lock_guard lock(world_.mutex);
    const auto mark = [&](std::uint64_t thing, std::size_t cell, bool exclusively) {
      const auto [first, last] = world_.marks.equal_range({thing, cell});
      for (auto other = first; other != last; ++other) {
        expect(other->second.thread == worker.number || !(exclusively || other->second.writes),
               "two threads held locks that conflict");
      }
      marks_.push_back(world_.marks.insert({{thing, cell}, {worker.number, exclusively}}));
    };
    mark(0, 0, writes && request.level == LockLevel::global);
    if (request.level == LockLevel::externals) mark(0, 1, writes);
    if (object != 0) mark(object, kCells, writes && request.level == LockLevel::object);
    if (request.level == LockLevel::shape)
      wish.part.for_each([&](std::size_t cell, std::size_t) { mark(object, cell, writes); });
  }
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness() {
    const std::lock_guard lock(world_.mutex);
    for (const auto& mark : marks_) world_.marks.erase(mark);
  }

 private:
  World& world_;
  std::vector<decltype(World::marks)::iterator> marks_;
};

// Takes up to three locks in one call, and then perhaps more, in no order at all.
bool take_locks(Worker& worker, std::minstd_rand& random) {
  World& world = worker.world;
  std::list<Wish> wishes;
  std::vector<LockRequest> requests(random() % 2 == 0 ? 1 : 1 + random() % 3);
  for (LockRequest& request : requests) request = wishes.emplace_back(world, random).request;
  const Deadline deadline =
      std::array{kNever, kNever, kAtOnce, time_now() + std::chrono::microseconds(30)}.at(random() %
                                                                                         4);
  std::vector<LockGuard> guards(requests.size());
  bool taken = false;
  try {
    worker.must([&] { taken = world.locks.lock_all(requests, guards, deadline); });
  } catch (const LockOrderError&) {
    expect(world.locks.holds_an_object() || worker.holds_global,
           "a thread that held nothing was refused for its order");
  } catch (const InvalidArgument&) {
    // It was detached meanwhile.
  }
  if (!taken) return false;
  std::list<Witness> witnesses;
  for (const Wish& wish : wishes) witnesses.emplace_back(worker, wish);
  const bool held_before = std::exchange(worker.holds_global, true);
  worker.linger(random());
  if (random() % 3 == 0) take_locks(worker, random);
  worker.holds_global = held_before;
  return true;
}

bool hold_locks(Worker& worker, const Step& step) {
  std::minstd_rand random(step.choice + 1);
  return take_locks(worker, random);
}

bool replace_lockable(Worker& worker, const Step& step) {
  World& world = worker.world;
  ObjectId fresh{};
  worker.must([&] { fresh = world.locks.attach(); });
  const ObjectId old = world.lockables.at(step.slot % world.lockables.size()).exchange(fresh);
  worker.must([&] { world.locks.detach(old); });
  world.locks.validate();
  return true;
}

}  // namespace

std::vector<Operation> lock_operations() {
  return {{"hold_locks", "locks", 100, hold_locks},
          {"replace_lockable", "locks", 5, replace_lockable}};
}

}  // namespace jitalloc::fuzz
