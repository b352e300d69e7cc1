// What a store says about itself.
#include "jitalloc/allocator/objects/inventory.hpp"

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

// Numbers the shapes. Neighbouring objects mostly share one, which is then spelt only once.
class ShapeNumbers {
 public:
  std::uint32_t operator()(const Shape& shape) {
    if (names.empty() || shape != last_) {
      last_ = shape;
      const auto [entry, is_new] = numbers_.try_emplace(shape.to_string(), names.size());
      if (is_new) names.push_back(entry->first);
      last_number_ = entry->second;
    }
    return last_number_;
  }

  std::vector<std::string> names;

 private:
  std::unordered_map<std::string, std::uint32_t> numbers_;
  Shape last_;
  std::uint32_t last_number_ = 0;
};

ObjectStatistics count_objects(const StoreState& store, Deadline deadline, KnownShapes* shapes) {
  ObjectStatistics total{.uploaded_bytes = store.uploaded_bytes,
                         .downloaded_bytes = store.downloaded_bytes,
                         .spills = store.spills};
  ShapeNumbers number_of;
  std::map<std::pair<std::uint32_t, Placement>, ObjectGroup> groups;
  store.for_each_slot([&](TrackedObject& object) {
    const std::unique_lock lock(object.mutex, deadline);
    if (!lock || object.id == ObjectId{}) return;
    const std::size_t bytes = object.whole().size();
    const std::uint32_t shape = number_of(object.shape);
    for (const auto& [copy, own_bytes] : {std::pair(&object.host, &total.host_bytes),
                                          std::pair(&object.device, &total.device_bytes)}) {
      if (copy->data == nullptr) continue;
      (copy->is_external ? total.external_bytes : *own_bytes) += bytes;
      if (shapes != nullptr) shapes->at.emplace(reinterpret_cast<Address>(copy->data), shape);
    }
    ObjectGroup& group = groups[{shape, object.placement()}];
    ++total.objects;
    ++group.objects;
    group.bytes += bytes;
  });
  for (const auto& [key, group] : groups)
    total.groups.push_back({number_of.names[key.first], key.second, group.objects, group.bytes});
  std::ranges::stable_sort(total.groups, std::greater{}, &ObjectGroup::bytes);
  if (shapes != nullptr) shapes->names = std::move(number_of.names);
  return total;
}

}  // namespace

Placement TrackedObject::placement() const {
  return {host.is_current(), device.is_current(),
          home != nullptr ? home->device.info().ordinal : kHostMemory,
          host.is_external || device.is_external};
}

ObjectStatistics ObjectStore::statistics() const {
  return count_objects(open_state(), kNever, nullptr);
}

Inventory ObjectStore::inventory(Deadline deadline) const {
  constexpr std::size_t kMostLockUses = 1000;
  Inventory all;
  if (!state_->is_usable()) return all;
  all.locks = state_->locks.uses(deadline, kMostLockUses);
  all.statistics = count_objects(*state_, deadline, &all.shapes);
  return all;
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
