#include "jitalloc/allocator/objects/movement.hpp"

#include <cstring>

#include "jitalloc/allocator/allocation.hpp"
#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/objects/lifetime.hpp"
#include "jitalloc/allocator/ranges/range.hpp"

namespace jitalloc {
namespace {

View run_of(const Copy& copy, Stretch stretch) {
  return {{copy.data + stretch.first, stretch.size()},
          Shape({}, {static_cast<std::int64_t>(stretch.size())})};
}

// A write to the device copy. It is recorded however it ends, since part may have been queued.
class DeviceWrite {
 public:
  DeviceWrite(TrackedObject& object, const Venue& venue) : object_(object), venue_(venue) {
    const std::lock_guard lock(object.mutex);
    event_ = &object.uses.begin(venue.home->device, venue.stream, venue.id, true);
  }
  DeviceWrite(const DeviceWrite&) = delete;
  DeviceWrite& operator=(const DeviceWrite&) = delete;
  ~DeviceWrite() {
    const std::lock_guard lock(object_.mutex);
    object_.uses.end(venue_.home->device, *event_, venue_.stream);
  }

 private:
  TrackedObject& object_;
  const Venue& venue_;
  Event* event_;
};

void download(TrackedObject& object, Home& home, const View& to, const View& from) {
  {
    const std::lock_guard lock(object.mutex);
    object.uses.order(home.stream, false);
  }
  const ThreadScopeChange set_aside({.arena = home.staging.id()});
  home.stager.download(to, from.storage(), home.stream);
  object.store->downloaded_bytes += to.storage().size();
}

}  // namespace

bool give_memory(TrackedObject& object, const Venue& venue) {
  Home* const home = venue.home;
  const auto is_settled = [&] { return object.copy_on(home).data != nullptr; };
  const auto is_here = [&] { return home == nullptr || object.home == home; };
  if (const std::lock_guard lock(object.mutex); is_settled()) return is_here();

  const ThreadScopeChange scope(
      {.tag = object.tag, .library = kObjectLibrary, .will_retry = venue.home != nullptr});
  Allocation block(home != nullptr ? home->pool : object.store->host, object.whole().size(),
                   venue.stream);
  std::unique_lock<Mutex> roster;
  if (home != nullptr) {
    roster = std::unique_lock(home->roster);
    home->make_room();
  }
  const std::lock_guard lock(object.mutex);
  if (is_settled()) return is_here();
  if (home != nullptr) {
    // The block's last tenant may still be at work on this stream.
    object.uses.end(home->device, object.uses.begin(home->device, venue.stream, venue.id, true),
                    venue.stream);
    home->admit(object);
    object.home = home;
  }
  object.copy_on(home).data = static_cast<std::byte*>(block.release());
  return true;
}

void refresh(TrackedObject& object, const Venue& venue) {
  std::unique_lock lock(object.mutex);
  const Copy to = object.copy_on(venue.home);
  const Copy from = object.copy_opposite(venue.home);
  const bool is_blank = object.is_blank();
  Home* const home = object.home;
  lock.unlock();
  if (to.stale.empty()) return;

  const View target = run_of(to, to.stale);
  if (venue.home == nullptr) {
    is_blank ? void(std::memset(to.data, 0, to.stale.size()))
             : download(object, *home, target, run_of(from, to.stale));
  } else if (const DeviceWrite write(object, venue); is_blank) {
    home->device.zero(target.storage(), venue.stream);
  } else {
    home->stager.upload(target.storage(), run_of(from, to.stale), venue.stream);
    object.store->uploaded_bytes += to.stale.size();
  }
  lock.lock();
  object.copy_on(venue.home).stale = {};
}

std::size_t evict(TrackedObject& object, unsigned users) {
  std::unique_lock lock(object.mutex);
  Home* const home = object.home;
  if (home == nullptr || object.users > users || object.lasting_pins != 0) return 0;
  const bool must_save = !object.host.stale.empty() && !object.is_blank() &&
                         (!object.is_destroyed || object.host.is_external);
  lock.unlock();
  if (must_save) {
    give_memory(object, {});
    refresh(object, {});
  }

  const std::lock_guard roster(home->roster);
  lock.lock();
  if (object.users > users) return 0;  // someone has come for it meanwhile
  object.uses.order(home->stream, true);
  home->pool.deallocate(object.device.data, 0, home->stream);
  home->dismiss(object);
  object.uses.clear();
  object.device = {nullptr, object.whole()};
  object.home = nullptr;
  return padded(object.whole().size());
}

std::size_t try_to_spill(TrackedObject& object, ObjectId id, const Home& home) {
  {
    const std::lock_guard lock(object.mutex);
    if (object.id != id || object.is_destroyed || object.users != 0 || object.home != &home)
      return 0;
    ++object.users;
  }
  const auto stop_using = [](TrackedObject* used) {
    std::unique_lock lock(used->mutex);
    leave(*used, lock);
  };
  const std::unique_ptr<TrackedObject, decltype(stop_using)> user(&object, stop_using);
  const LockGuard write =
      home.store.locks.try_lock({LockLevel::object, LockMode::write, id, nullptr, true});
  const std::size_t freed = write ? evict(object, 1) : 0;
  if (freed != 0) ++home.store.spills;
  return freed;
}

void leave(TrackedObject& object, std::unique_lock<Mutex>& lock) noexcept {
  if (object.users != 1 || !object.is_destroyed) [[likely]] {
    --object.users;
    return;
  }
  lock.unlock();
  bury(object);
}

}  // namespace jitalloc
