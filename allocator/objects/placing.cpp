// The path of an access whose operands need memory or data.
#include "jitalloc/allocator/objects/acquisition.hpp"
#include "jitalloc/allocator/objects/shortage.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {

void Pin::reset() noexcept {
  TrackedObject* const object = std::exchange(object_, nullptr);
  data_ = nullptr;
  if (object == nullptr || !object->store->is_usable()) return;
  std::unique_lock lock(object->mutex);
  if (std::exchange(is_lasting_, false)) --object->lasting_pins;
  leave(*object, lock);
}

Pin Acquisition::pin(const Operand& operand) const {
  TrackedObject& object = store_.slot_of(operand.object);
  const LiveObjectLock lock(object, operand.object);
  ++object.users;
  Pin pin;
  pin.object_ = &object;
  return pin;
}

LockGuard Acquisition::lock_for_moving(ObjectId object) {
  LockGuard write =
      store_.locks.lock({LockLevel::object, LockMode::write, object, nullptr, true}, deadline_);
  if (!write) refuse_late("an object to be moved");
  return write;
}

void Acquisition::fetch_from_other_device(const Operand& operand) {
  const Pin pinned = pin(operand);
  TrackedObject& object = *pinned.object_;
  const LockGuard write = lock_for_moving(operand.object);
  {
    const std::lock_guard lock(object.mutex);
    if (object.home == venue_.home || object.home == nullptr) return;
    if (object.device.is_external || object.lasting_pins != 0) {
      throw InvalidArgument("the object is pinned to, or adopted on, " +
                            name_of_device(object.home->device.info().ordinal));
    }
  }
  // With the write lock held, other users are only calls like this one, which look again.
  evict(object, kUnlessPinned);
}

std::vector<Pin> Acquisition::place() {
  for (Shortage shortage(store_, venue_.home, deadline_);;) {
    std::vector<Pin> pins;
    const Operand* elsewhere = nullptr;
    const bool has_memory = shortage.attempt([&] {
      // All are pinned first, so that making room for one does not spill another.
      std::vector<Pin> taken;
      for (const Operand& operand : operands_) taken.push_back(pin(operand));
      for (std::size_t i = 0; i < taken.size() && elsewhere == nullptr; ++i) {
        if (!give_memory(*taken[i].object_, venue_)) elsewhere = &operands_[i];
      }
      if (elsewhere == nullptr) pins = std::move(taken);
    });
    if (elsewhere != nullptr) {
      fetch_from_other_device(*elsewhere);
    } else if (has_memory) {
      return pins;
    }
  }
}

void Acquisition::bring_up_to_date(TrackedObject& object, const Operand& operand) {
  const auto needs_data = [&] {
    const std::lock_guard lock(object.mutex);
    const bool is_here = venue_.home == nullptr || venue_.home == object.home;
    return is_here && !is_ready(object, operand);
  };
  if (!needs_data()) return;
  const LockGuard write = lock_for_moving(operand.object);
  if (needs_data()) refresh(object, venue_);
}

void Acquisition::acquire_slow(std::span<Access> accesses) {
  // With this, a thread that waits for memory can see that this one's pins will go.
  const LockGuard under_way = store_.locks.lock(LockRequest::global(LockMode::read));
  for (;;) {
    const std::vector<Pin> pins = place();
    for (std::size_t i = 0; i < pins.size(); ++i) bring_up_to_date(*pins[i].object_, operands_[i]);
    if (try_in_place(accesses)) return;
    if (time_now() >= deadline_) refuse_late("writers on the other side");
  }
}

Pin Acquisition::pin_for_good() {
  Access access;
  acquire({&access, 1});
  return access.pin();
}

Pin Access::pin() const {
  if (hold_.object == nullptr) throw InvalidArgument("the access has ended");
  const std::lock_guard lock(hold_.object->mutex);
  ++hold_.object->users;
  ++hold_.object->lasting_pins;
  Pin lasting;
  lasting.object_ = hold_.object;
  lasting.is_lasting_ = true;
  lasting.data_ = hold_.data;
  return lasting;
}

}  // namespace jitalloc
