#include "jitalloc/allocator/object_store.hpp"

#include "jitalloc/allocator/objects/acquisition.hpp"
#include "jitalloc/allocator/objects/lifetime.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {

Home& StoreState::home_slow(int device) {
  if (device < 0)
    throw InvalidArgument("an object goes to a device from 0 up, or to the host, which is -1");
  Pool& memory = pools(device);
  Pool& pinned = pools(pinned_for(device));
  const std::lock_guard lock(growth);
  std::atomic<Home*>& slot = homes.at(static_cast<std::size_t>(device));
  if (slot == nullptr)
    slot = owned_homes.emplace_back(std::make_unique<Home>(*this, memory, pinned)).get();
  return *slot;
}

ObjectStore::ObjectStore(Pools pools) : state_(std::make_unique<StoreState>(std::move(pools))) {}

ObjectStore::~ObjectStore() {
  if (!state_->is_usable()) return;
  state_->for_each_slot([this](const TrackedObject& object) {
    if (object.id != ObjectId{} && !object.is_destroyed) destroy(object.id);
  });
}

StoreState& ObjectStore::open_state() const {
  if (!state_->is_usable()) [[unlikely]]
    throw Unavailable("a forked child cannot use its parent's tracked objects");
  return *state_;
}

ObjectId ObjectStore::create(const Shape& shape) { return create_object(open_state(), shape); }

ObjectId ObjectStore::adopt(void* buffer, const Shape& shape, Side side,
                            std::function<void()> on_release) {
  return adopt_buffer(open_state(), static_cast<std::byte*>(buffer), shape, venue_of(*state_, side),
                      std::move(on_release));
}

void ObjectStore::destroy(ObjectId id) {
  if (!state_->is_usable()) return;  // a child's copy is not the parent's to lose
  TrackedObject& object = state_->slot_of(id);
  {
    const LiveObjectLock lock(object, id);
    object.is_destroyed = true;
    ++object.users;
  }
  std::unique_lock lock(object.mutex);
  leave(object, lock);
}

[[gnu::flatten]] Access ObjectStore::access(const Operand& operand, Side side, Deadline deadline) {
  Access access;
  Acquisition(open_state(), {&operand, 1}, side, deadline).acquire({&access, 1});
  return access;
}

std::vector<Access> ObjectStore::prepare(const std::vector<Operand>& operands, Side side,
                                         Deadline deadline) {
  std::vector<Access> accesses(operands.size());
  Acquisition(open_state(), operands, side, deadline).acquire(accesses);
  return accesses;
}

void ObjectStore::prefetch(ObjectId object, Side side, Deadline deadline) {
  access({object, AccessMode::read}, side, deadline).release();
}

Pin ObjectStore::pin(ObjectId object, Side side, Deadline deadline) {
  const Operand operand(object, AccessMode::read);
  return Acquisition(open_state(), {&operand, 1}, side, deadline).pin_for_good();
}

Shape ObjectStore::shape(ObjectId id) const {
  TrackedObject& object = open_state().slot_of(id);
  const LiveObjectLock lock(object, id);
  return object.shape;
}

Placement ObjectStore::placement(ObjectId id) const {
  TrackedObject& object = open_state().slot_of(id);
  const LiveObjectLock lock(object, id);
  return object.placement();
}

}  // namespace jitalloc
