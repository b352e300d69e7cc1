#include "jitalloc/allocator/pool.hpp"

#include <fmt/core.h>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/paths/audit.hpp"
#include "jitalloc/allocator/paths/census.hpp"
#include "jitalloc/allocator/paths/exports.hpp"
#include "jitalloc/allocator/paths/fixed_arenas.hpp"
#include "jitalloc/allocator/paths/freeing.hpp"
#include "jitalloc/allocator/paths/gather.hpp"
#include "jitalloc/allocator/paths/live_block.hpp"
#include "jitalloc/allocator/paths/miss.hpp"
#include "jitalloc/allocator/paths/neighbours.hpp"
#include "jitalloc/allocator/paths/reclaim.hpp"
#include "jitalloc/allocator/paths/refusal.hpp"
#include "jitalloc/allocator/paths/routing.hpp"
#include "jitalloc/allocator/paths/sleeping.hpp"
#include "jitalloc/allocator/paths/survey.hpp"
#include "jitalloc/allocator/paths/upkeep.hpp"
#include "jitalloc/allocator/paths/waking.hpp"
#include "jitalloc/allocator/process.hpp"

namespace jitalloc {
namespace {

Request request_for(PoolState& pool, std::size_t bytes, Stream stream) {
  if (bytes > kLargestSize) refuse_at_once(pool, bytes, stream);
  stream = pool.first_user(stream);
  return {bytes, stream, pool.device->identify(stream), thread_scope, pool.origin_in(thread_scope)};
}

Request reservation_for(PoolState& pool, std::size_t bytes, const Arena& arena) {
  if (bytes > kLargestSize) refuse_at_once(pool, bytes, any_stream());
  return {bytes, any_stream(), kUnusable, {.arena = arena.id()}, {}, true};
}

}  // namespace

Pool::Pool(std::unique_ptr<Device> device, const Settings& settings, Upkeep upkeep,
           Witness* witness)
    : state_(std::make_unique<PoolState>(std::move(device), settings,
                                         upkeep == Upkeep::service_thread, witness)),
      first_address_(state_->addresses.geometry().whole.start),
      address_bytes_(state_->addresses.geometry().whole.bytes) {
  if (const Membership* const member = state_->budget.membership())
    state_->responder.emplace(*member,
                              [&pool = *state_](Plea plea) { give_to_neighbours(pool, plea); });
  enlist(*state_);
}

Pool::~Pool() {
  discharge(*state_);
  state_->responder.reset();
  // Pages that may still be in use, or whose driver is gone, are left to the end of the process.
  if (!state_->device->reachable() || !best_effort("closing a pool", [this] { settle(*state_); })) {
    abandon(std::move(state_));
  }
}

PoolState& Pool::open_state() const {
  if (!state_->device->reachable()) require_driver();
  return *state_;
}

void* Pool::allocate_until(std::size_t bytes, Stream stream, Deadline deadline,
                           const std::stop_token& stop) {
  PoolState& pool = open_state();
  const Request request = request_for(pool, bytes, stream);
  return pool.hand_out(allocate_patiently(pool, request, {deadline, stop}), bytes, request.stream);
}

void Pool::deallocate_unused(void* pointer) {
  if (pointer != nullptr && state_->device->reachable())
    free_unused(*state_, reinterpret_cast<Address>(pointer));
}

BlockInfo Pool::find(const void* pointer) const {
  PoolState& pool = open_state();
  const std::lock_guard books(pool.books_mutex);
  const auto address = reinterpret_cast<Address>(pointer);
  if (const SleepingBlock* const block = find_sleeping(pool, address))
    return {address, block->record.bytes, block->stream, block->home.arena};
  const auto [home, record] = find_live_block(pool, address, "use");
  return {record.address(), record.bytes, home->stream, home->key.arena};
}

void Pool::declare_use(void* pointer, Stream stream) {
  if (pointer != nullptr)
    jitalloc::declare_use(open_state(), reinterpret_cast<Address>(pointer), stream);
}

void Pool::promise_stream(Stream stream) { jitalloc::promise_stream(open_state(), stream); }
void Pool::announce_capture() { jitalloc::announce_capture(open_state()); }
void Pool::end_capture() { jitalloc::end_capture(open_state()); }

Arena Pool::create_arena(ArenaKind kind, std::string name) {
  PoolState& pool = open_state();
  const std::lock_guard books(pool.books_mutex);
  return pool.arenas.create(kind, std::move(name));
}

Arena Pool::reserve(std::size_t bytes, std::string name) {
  Arena arena = create_arena(ArenaKind::exclusive, std::move(name));
  if (bytes != 0) allocate_slow(*state_, nullptr, reservation_for(*state_, bytes, arena));
  return arena;
}

Arena Pool::reserve_until(std::size_t bytes, Deadline deadline, const std::stop_token& stop,
                          std::string name) {
  Arena arena = create_arena(ArenaKind::exclusive, std::move(name));
  if (bytes != 0)
    allocate_patiently(*state_, reservation_for(*state_, bytes, arena), {deadline, stop});
  return arena;
}

ArenaLayout Pool::layout(std::optional<ArenaId> arena) const {
  return layout_of(open_state(), arena);
}

std::vector<Range> Pool::pages() const {
  PoolState& pool = open_state();
  const std::lock_guard pages(pool.pages_mutex);
  return pool.pages.all();
}

void* Pool::allocate_at(void* address, std::size_t bytes, ThreadScope scope) {
  PoolState& pool = open_state();
  const auto start = reinterpret_cast<Address>(address);
  Lane* lane = take_exactly(pool, start, bytes, pool.origin_in(scope));
  if (lane == nullptr) {
    settle(pool);  // it may be waiting for a use on another stream
    lane = take_exactly(pool, start, bytes, pool.origin_in(scope));
  }
  if (lane == nullptr)
    throw InvalidArgument(fmt::format("no fixed arena has {} bytes free at {:#x}", bytes, start));
  pool.peak.account_for(pool.lanes, *lane);
  return pool.hand_out(start, bytes, find(address).stream.value_or(nullptr));
}

SharedBlock Pool::share(void* pointer) {
  return jitalloc::share(open_state(), reinterpret_cast<Address>(pointer));
}

ExportedPage Pool::export_page(const SharedBlock& block, std::size_t offset) {
  return jitalloc::export_page(open_state(), block, offset);
}

std::size_t Pool::trim(std::size_t bytes) { return jitalloc::trim(open_state(), bytes); }

std::size_t Pool::sleep(TagId tag, Contents contents, Stager* stager) {
  return put_to_sleep(open_state(), tag, contents, stager);
}

void Pool::wake(TagId tag, Stager* stager) { wake_up(open_state(), tag, stager); }

void Pool::set_limit(Size limit) {
  PoolState& pool = open_state();
  const std::lock_guard pages(pool.pages_mutex);
  pool.budget.set_limit(limit.of(device().capacity));
  best_effort("shrinking to a new limit", [&] {
    tidy(pool);
    repay(pool, time_now());
  });
}

bool Pool::set_relief(Relief& relief) noexcept {
  Relief* none = nullptr;
  return state_->relief.compare_exchange_strong(none, &relief);
}

void Pool::remove_relief() noexcept { state_->relief = nullptr; }

void Pool::enable_peer(int device) {
  PoolState& pool = open_state();
  const std::lock_guard pages(pool.pages_mutex);
  pool.device->add_peer(device);
  pool.pages.grant_access_again();
}

Statistics Pool::statistics() const { return take_census(open_state()); }
std::vector<TagUsage> Pool::tag_usage() const { return count_tags(open_state()); }

Survey Pool::survey(Deadline deadline) const { return take_survey(*state_, deadline); }

void Pool::show(const std::shared_ptr<const HeapNote>& heap) {
  PoolState& pool = open_state();
  const std::lock_guard books(pool.books_mutex);
  std::erase_if(pool.heaps, [](const auto& note) { return note.expired(); });
  pool.heaps.push_back(heap);
}

OutOfMemory Pool::explain(const OutOfMemory& refusal) const {
  return jitalloc::explain(open_state(), refusal);
}

void Pool::reset_peaks() {
  PoolState& pool = open_state();
  const std::lock_guard pages(pool.pages_mutex);
  pool.pages.reset_peak();
  pool.peak.reset(AllLanesLock(pool.lanes));
}

const DeviceInfo& Pool::device() const noexcept { return state_->device->info(); }
std::size_t Pool::live_bytes() const {
  return jitalloc::live_bytes(AllLanesLock(open_state().lanes));
}
std::size_t Pool::physical_bytes() const noexcept { return state_->physical_bytes; }
std::size_t Pool::limit() const noexcept { return state_->budget.limit(); }

Device& Pool::hardware() const noexcept { return *state_->device; }

void Pool::maintain(Deadline now) { jitalloc::maintain(open_state(), now); }
void Pool::validate() const { audit(open_state()); }

}  // namespace jitalloc
