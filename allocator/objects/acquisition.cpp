// The path of an access whose operands are in place.
#include "jitalloc/allocator/objects/acquisition.hpp"

#include <fmt/format.h>

#include "jitalloc/allocator/objects/lifetime.hpp"
#include "jitalloc/allocator/objects/shortage.hpp"
#include "jitalloc/buffers/overlap.hpp"
#include "jitalloc/config/error.hpp"
#include "jitalloc/locking/hierarchy/few.hpp"

namespace jitalloc {
namespace {

LockRequest lock_for(const Operand& operand) {
  return {LockLevel::shape, operand.mode == AccessMode::read ? LockMode::read : LockMode::write,
          operand.object, operand.view};
}

Stretch stretch_of(const TrackedObject& object, const Operand& operand) {
  return operand.view != nullptr ? Stretch{operand.view->first_byte(), operand.view->end_byte()}
                                 : object.whole();
}

[[gnu::noinline]] [[noreturn]] void refuse_view(const Shape& view, const Shape& shape) {
  throw InvalidArgument(fmt::format("the view {} reaches past its object, which is {}",
                                    view.to_string(), shape.to_string()));
}

}  // namespace

void refuse_late(const char* awaited) {
  throw TimedOut(fmt::format("the deadline passed while an access waited for {}", awaited));
}

Acquisition::Acquisition(StoreState& store, std::span<const Operand> operands, Side side,
                         Deadline deadline)
    : store_(store), operands_(operands), venue_(venue_of(store, side)), deadline_(deadline) {}

void Acquisition::acquire(std::span<Access> accesses) {
  if (store_.starving.load(std::memory_order_relaxed) != 0) [[unlikely]]
    give_way_if_told(store_, deadline_);
  if (!try_in_place(accesses)) [[unlikely]]
    acquire_slow(accesses);
}

void Acquisition::lock_views(std::span<Access> accesses) {
  Few<LockRequest> requests;
  for (const Operand& operand : operands_) requests.push_back(lock_for(operand));
  Few<LockGuard> guards(requests.size());
  if (!store_.locks.lock_all({requests.data(), requests.size()}, {guards.data(), guards.size()},
                             deadline_))
    refuse_late("a lock");
  for (std::size_t i = 0; i < guards.size(); ++i) accesses[i].lock_ = std::move(guards[i]);
}

// The object's mutex is held in this and the next two.
bool Acquisition::is_ready(TrackedObject& object, const Operand& operand) const {
  const Shape* const view = operand.view;
  if (view != nullptr && view->end_byte() > object.whole().end) [[unlikely]]
    refuse_view(*view, object.shape);
  const Copy& copy = object.copy_on(venue_.home);
  if (copy.data == nullptr || (venue_.home != nullptr && venue_.home != object.home)) return false;
  if (copy.stale.empty()) [[likely]]
    return true;
  const Stretch stretch = stretch_of(object, operand);
  const bool has_no_gaps =
      view == nullptr || (view->dense_bytes() == stretch.size() && !overlaps_itself(*view));
  return operand.mode == AccessMode::overwrite && has_no_gaps && stretch.covers(copy.stale);
}

void Acquisition::begin_use(TrackedObject& object, const Operand& operand, Access& access) const {
  Home* const home = venue_.home;
  Event* const use = home != nullptr ? &object.uses.begin(home->device, venue_.stream, venue_.id,
                                                          operand.mode != AccessMode::read)
                                     : nullptr;
  const Shape& view = operand.view != nullptr ? *operand.view : object.shape;
  ++object.users;
  access.hold_ = {&object,
                  object.copy_on(home).data +
                      (view.element_count() != 0 ? view.offset() * view.type().bytes : 0),
                  use, venue_.stream};
}

void Acquisition::commit(TrackedObject& object, const Operand& operand) const noexcept {
  if (venue_.home != nullptr) {
    const std::uint32_t now = store_.clock.load(std::memory_order_relaxed) + 1;
    store_.clock.store(now, std::memory_order_relaxed);
    object.rhythm.note_use(now);
  }
  if (operand.mode == AccessMode::read) return;
  object.copy_on(venue_.home).stale = {};
  object.copy_opposite(venue_.home).stale.include(stretch_of(object, operand));
}

void Acquisition::abandon(std::span<Access> accesses) const noexcept {
  for (Access& access : accesses) {
    access.lock_.unlock();
    const Access::Hold hold = std::exchange(access.hold_, {});
    if (hold.object == nullptr) continue;
    std::unique_lock lock(hold.object->mutex);
    if (hold.use != nullptr) hold.object->uses.cancel(*hold.use);
    leave(*hold.object, lock);
  }
}

bool Acquisition::try_in_place(std::span<Access> accesses) {
  if (operands_.size() != 1) return try_all_in_place(accesses);
  const Operand& operand = operands_[0];
  TrackedObject& object = store_.slot_of(operand.object);
  object.prefetch();
  LockGuard view = store_.locks.lock(lock_for(operand), deadline_);
  if (!view) [[unlikely]]
    refuse_late("a lock");
  const LiveObjectLock lock(object, operand.object);
  if (!is_ready(object, operand)) [[unlikely]]
    return false;
  begin_use(object, operand, accesses[0]);
  commit(object, operand);
  accesses[0].lock_ = std::move(view);
  return true;
}

// Nothing is marked as written until every operand is sure to be handed out. That needs all their
// mutexes at once, or another thread could write to the opposite copy in between.
bool Acquisition::try_all_in_place(std::span<Access> accesses) {
  lock_views(accesses);
  const auto object_of = [this](std::size_t i) -> TrackedObject& {
    return store_.slot_of(operands_[i].object);
  };
  try {
    Few<ObjectId> in_order;
    for (const Operand& operand : operands_) in_order.push_back(operand.object);
    std::ranges::sort(in_order, {}, index_of);
    in_order.erase(std::unique(in_order.begin(), in_order.end()), in_order.end());
    Few<LiveObjectLock> locks;
    for (const ObjectId id : in_order) locks.emplace_back(store_.slot_of(id), id);
    if (std::ranges::all_of(operands_, [&](const Operand& operand) {
          return is_ready(store_.slot_of(operand.object), operand);
        })) {
      for (std::size_t i = 0; i < operands_.size(); ++i)
        begin_use(object_of(i), operands_[i], accesses[i]);
      for (std::size_t i = 0; i < operands_.size(); ++i) commit(object_of(i), operands_[i]);
      return true;
    }
  } catch (...) {
    abandon(accesses);
    throw;
  }
  abandon(accesses);
  return false;
}

[[gnu::flatten]] void Access::finish() noexcept {
  const auto [object, data, use, stream] = std::exchange(hold_, {});
  if (!object->store->is_usable()) [[unlikely]]
    return;
  std::unique_lock lock(object->mutex);
  if (use != nullptr) object->uses.end(object->home->device, *use, stream);
  lock_.unlock();
  leave(*object, lock);
}

}  // namespace jitalloc
