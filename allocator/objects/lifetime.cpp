#include "jitalloc/allocator/objects/lifetime.hpp"

#include <fmt/format.h>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/buffers/overlap.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

void forget_external(StoreState& store, const std::byte* buffer) {
  const LockGuard registry = store.locks.lock(LockRequest::externals(LockMode::write));
  store.externals.erase(buffer);
}

void register_external(StoreState& store, const std::byte* buffer, std::size_t bytes) {
  const LockGuard registry = store.locks.lock(LockRequest::externals(LockMode::write));
  const auto above = store.externals.lower_bound(buffer + bytes);
  if (above != store.externals.begin() && std::prev(above)->second > buffer) {
    throw InvalidArgument(
        fmt::format("{} overlaps a buffer that is adopted already; use a view of that object",
                    fmt::ptr(buffer)));
  }
  store.externals.emplace(buffer, buffer + bytes);
}

// Leaves a caller's device buffer up to date, with no work of ours queued on it.
void hand_back_device_buffer(TrackedObject& object) {
  Home& home = *object.home;
  refresh(object, venue_of(*object.store, {home.device.info().ordinal, home.stream}));
  Event done(home.device, home.stream);
  {
    const std::lock_guard lock(object.mutex);
    object.uses.order(home.stream, true);
  }
  done.record(home.stream);
  done.wait_on_host();
}

}  // namespace

Venue venue_of(StoreState& store, Side side) {
  Home* const home = store.home_of(side.device);
  if (home == nullptr) return {};
  if (!home->device.reachable()) [[unlikely]]
    require_driver();
  const StreamId id = home->device.identify(side.stream);
  if (id >= kFirstSpecialId) [[unlikely]] {
    throw InvalidArgument(
        "an object needs a stream that is not being captured; for a graph, pin it, capture the "
        "pin's address, and launch within an access");
  }
  return {home, side.stream, id};
}

ObjectId create_object(StoreState& store, const Shape& shape) {
  if (shape.end_byte() != shape.dense_bytes() || overlaps_itself(shape)) {
    throw InvalidArgument(
        fmt::format("an object must be dense in some order, and {} is not; make it of the whole "
                    "storage, and use a view",
                    shape.to_string()));
  }
  const std::lock_guard growth(store.growth);
  // The slot is made first, so that nothing can fail once the id is taken.
  store.objects.obtain(store.most_indices);
  const ObjectId id = store.locks.attach();
  store.most_indices = std::max(store.most_indices, index_of(id) + 1);
  TrackedObject& object = store.slot_of(id);
  const std::lock_guard lock(object.mutex);
  object.id = id;
  object.store = &store;
  object.shape = shape;
  object.tag = thread_scope.tag;
  object.host = object.device = {nullptr, object.whole()};
  object.rhythm = {};
  return id;
}

ObjectId adopt_buffer(StoreState& store, std::byte* buffer, const Shape& shape, const Venue& venue,
                      std::function<void()> on_release) {
  if (buffer == nullptr || shape.element_count() == 0)
    throw InvalidArgument("only a buffer with elements can be adopted");
  check_storage({buffer, shape.end_byte()}, shape);
  std::list<std::function<void()>> callback;
  if (on_release) callback.push_back(std::move(on_release));
  StreamUses uses;
  if (venue.home != nullptr)
    uses.end(venue.home->device, uses.begin(venue.home->device, venue.stream, venue.id, true),
             venue.stream);
  register_external(store, buffer, shape.end_byte());
  try {
    const ObjectId id = create_object(store, shape);
    TrackedObject& object = store.slot_of(id);
    const std::lock_guard lock(object.mutex);
    object.copy_on(venue.home) = {buffer, {}, true};
    object.home = venue.home;
    object.uses = std::move(uses);
    object.on_release.swap(callback);
    return id;
  } catch (...) {
    forget_external(store, buffer);
    throw;
  }
}

void bury(TrackedObject& object) noexcept {
  StoreState& store = *object.store;
  Home* const home = object.home;
  if (home != nullptr && home->device.reachable()) {
    insist("giving up an object's device copy", [&] {
      object.device.is_external ? hand_back_device_buffer(object) : void(evict(object, 1));
    });
  }
  if (object.home != nullptr && !object.device.is_external) {
    // The driver is gone or broken, so its uses cannot be ordered one by one.
    insist("freeing an object's device copy",
           [&] { home->pool.deallocate(object.device.data, 0, any_stream()); });
    const std::lock_guard roster(home->roster);
    home->dismiss(object);
  }
  for (const Copy* copy : {&object.host, &object.device}) {
    if (copy->is_external)
      insist("forgetting an external", [&] { forget_external(store, copy->data); });
  }
  if (!object.host.is_external)
    insist("freeing an object's host copy",
           [&] { store.host.deallocate(object.host.data, 0, nullptr); });

  std::unique_lock lock(object.mutex);
  const ObjectId id = std::exchange(object.id, {});
  auto callback = std::exchange(object.on_release, {});
  object.uses.clear();
  object.host = object.device = {};
  object.home = nullptr;
  object.users = 0;
  object.is_destroyed = false;
  lock.unlock();
  insist("detaching an object", [&] { store.locks.detach(id); });
  if (callback.empty()) return;
  {
    const std::lock_guard growth(store.growth);
    store.due_callbacks.splice(store.due_callbacks.end(), callback);
  }
  run_due_callbacks(store);
}

void run_due_callbacks(StoreState& store) noexcept {
  std::unique_lock growth(store.growth);
  const auto is_spilling = [](const auto& home) {
    return home->spilling.holder() == this_thread();
  };
  if (store.placing.holder() == this_thread() ||
      std::ranges::any_of(store.owned_homes, is_spilling))
    return;
  const auto due = std::exchange(store.due_callbacks, {});
  growth.unlock();
  for (const auto& callback : due) best_effort("an external's release callback", callback);
}

}  // namespace jitalloc
