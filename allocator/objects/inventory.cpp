// What a store says about itself.
#include "jitalloc/allocator/objects/store_state.hpp"
#include "jitalloc/allocator/ranges/range.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

void validate_object(const TrackedObject& object) {
  const Stretch whole = object.whole();
  for (const Copy* copy : {&object.host, &object.device}) {
    ensure(whole.covers(copy->stale), "a stale stretch lies in its object");
    ensure(copy->data != nullptr || copy->stale.covers(whole),
           "a copy with no memory is wholly stale");
    ensure(!object.is_blank() || copy->stale.covers(whole),
           "each byte is current in some copy, unless none was ever used");
  }
  ensure((object.home != nullptr) == (object.device.data != nullptr), "a device copy has a home");
  ensure(object.lasting_pins <= object.users, "each pin is a user");
}

void validate_home(Home& home) {
  const std::lock_guard roster(home.roster);
  std::size_t bytes = 0;
  for (TrackedObject* object : home.residents) {
    const std::lock_guard lock(object->mutex);
    ensure(object->home == &home && home.residents.at(object->place_at_home) == object,
           "a resident knows its place");
    bytes += padded(object->whole().size());
  }
  ensure(bytes == home.resident_bytes, "a home knows its bytes");
}

}  // namespace

Placement TrackedObject::placement() const {
  return {host.is_current(), device.is_current(),
          home != nullptr ? home->device.info().ordinal : kHostMemory,
          host.is_external || device.is_external};
}

ObjectStatistics ObjectStore::statistics() const {
  const StoreState& store = open_state();
  ObjectStatistics total{.uploaded_bytes = store.uploaded_bytes,
                         .downloaded_bytes = store.downloaded_bytes,
                         .spills = store.spills};
  std::map<std::pair<std::string, Placement>, ObjectGroup> groups;
  store.for_each_slot([&](TrackedObject& object) {
    const std::lock_guard lock(object.mutex);
    if (object.id == ObjectId{}) return;
    const std::size_t bytes = object.whole().size();
    ++total.objects;
    if (object.host.data != nullptr)
      (object.host.is_external ? total.external_bytes : total.host_bytes) += bytes;
    if (object.device.data != nullptr)
      (object.device.is_external ? total.external_bytes : total.device_bytes) += bytes;
    ObjectGroup& group = groups[{object.shape.to_string(), object.placement()}];
    ++group.objects;
    group.bytes += bytes;
  });
  for (const auto& [key, group] : groups)
    total.groups.push_back({key.first, key.second, group.objects, group.bytes});
  std::ranges::stable_sort(total.groups, std::greater{}, &ObjectGroup::bytes);
  return total;
}

void ObjectStore::validate() const {
  const StoreState& store = open_state();
  store.locks.validate();
  store.for_each_slot([](TrackedObject& object) {
    const std::lock_guard lock(object.mutex);
    if (object.id != ObjectId{} && !object.is_destroyed) validate_object(object);
  });
  for (Home* home : store.homes) {
    if (home != nullptr) validate_home(*home);
  }
}

}  // namespace jitalloc
