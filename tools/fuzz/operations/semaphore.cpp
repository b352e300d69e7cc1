// The semaphore by itself. The pool's waiters keep looking, which would hide a lost wake-up.
#include "jitalloc/tools/fuzz/operations.hpp"
#include "jitalloc/tools/fuzz/worker.hpp"

namespace jitalloc::fuzz {
namespace {

bool hold_units(Worker& worker, const Step& step) {
  World& world = worker.world;
  const std::size_t units = step.bytes % (World::kUnits + 1);
  std::optional<Semaphore::Reservation> held;
  worker.must([&] {
    const Deadline deadline =
        step.choice % 4 == 1 ? time_now() + std::chrono::microseconds(20) : kNever;
    held = step.choice % 4 == 2 ? world.semaphore.try_acquire(units)
                                : world.semaphore.acquire_until(units, deadline);
  });
  if (!held) return false;
  expect((world.units_held += units) <= World::kUnits,
         "the semaphore gave out more than its capacity");
  Worker::linger(step.choice);
  world.semaphore.validate();
  world.units_held -= units;
  return true;
}

}  // namespace

std::vector<Operation> semaphore_operations() {
  return {{"hold_units", "semaphore", 40, hold_units}};
}

}  // namespace jitalloc::fuzz
