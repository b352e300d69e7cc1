#include "jitalloc/tools/fuzz/worker.hpp"

#include <fmt/format.h>

#include "jitalloc/tools/fuzz/watchdog.hpp"

namespace jitalloc::fuzz {
namespace {

constexpr std::size_t kPage = 2 * MiB;

// A few bytes at each end and some between, since blocks may be gigabytes long.
template <class Visit>
void for_each_spot(std::span<std::byte> memory, Visit visit) {
  const std::size_t length = std::min<std::size_t>(memory.size(), 8);
  const std::size_t gaps = memory.size() > kPage ? 2 : 1;
  for (std::size_t spot = 0; length != 0 && spot <= gaps; ++spot) {
    visit(memory.subspan((memory.size() - length) * spot / gaps, length));
  }
}

}  // namespace

Worker::Worker(World& shared, std::size_t thread)
    : world(shared),
      stage(*shared.stage),
      number(thread),
      own_stream_(std::make_shared<StreamLife>(reinterpret_cast<Stream>(kPerThreadStreamHandle))) {
  own_stream_->only_thread = number;
  name_this_thread(number);
  stage.enter_thread();
}

bool Worker::attempt(const std::function<void()>& call, bool promises_fit) {
  for (;;) {
    try {
      const LibraryCall inside;
      call();
      return true;
    } catch (const std::exception& error) {
      if (world.faults.poisoned && dynamic_cast<const DeviceFailure*>(&error) != nullptr) throw;
      if (dynamic_cast<const Corruption*>(&error) != nullptr) throw;
      if (!LibraryCall::was_struck()) {
        const auto* const refusal = dynamic_cast<const OutOfMemory*>(&error);
        if (refusal == nullptr) throw;
        ++board().refusals;
        if (promises_fit) check_refusal(*refusal);
        return false;
      }
    }
    if (world.pool) world.pool->validate();
  }
}

// Where threads run, the figures may have changed since the pool gave up.
void Worker::check_refusal(const OutOfMemory& refusal) {
  if (!world.is_quiet() || world.faults.poisoned) return;
  const std::size_t needed = round_up(std::max<std::size_t>(refusal.requested_bytes(), 1), kPage);
  const Statistics& pool = refusal.statistics();
  // A GPU's free figure is no promise.
  if (stage.is_gpu && stage.simulator == nullptr &&
      pool.device_free_bytes < pool.unused_bytes + GiB)
    return;
  expect(needed > pool.obtainable_bytes(),
         fmt::format("the fit promise was broken, by the pool's own account: {}", refusal.what()));
  if (stage.simulator == nullptr || world.has_had_arenas || world.has_had_objects) return;
  const std::size_t room = std::min<std::size_t>(world.limit.value, world.setup.capacity);
  expect(world.oracle.occupied_page_bytes() + needed > room,
         fmt::format("the fit promise was broken: {}", refusal.what()));
}

StreamUse Worker::use(const std::shared_ptr<StreamLife>& stream, bool alone) const {
  Leasable::Lease lease = alone ? stream->own() : stream->share();
  if (!lease || !stream->alive || stream->only_thread.value_or(number) != number) return {};
  return {stream, std::move(lease)};
}

StreamUse Worker::use(std::size_t slot, bool alone) {
  // Which lane a per-thread stream finds first depends on an address, and so cannot be repeated.
  if (slot == 1 && (world.setup.schedule == 0 || world.setup.threads == 1))
    return use(own_stream_, alone);
  const auto lease = world.streams.at(slot).share();
  return lease ? use(world.streams.at(slot).value, alone) : StreamUse{};
}

std::optional<TestBlock> Worker::allocate(std::size_t bytes, const StreamUse& stream,
                                          const Claim& in_capture) {
  const bool watches_limit = world.is_quiet() && stage.simulator != nullptr;
  const std::size_t before = watches_limit ? stage.simulator->used_bytes(0) : 0;
  void* pointer = nullptr;
  const bool fits = attempt([&] { pointer = world.pool->allocate(bytes, stream); },
                            !in_capture.capture && thread_scope.arena == kDefaultArena);
  if (watches_limit)
    expect(stage.simulator->used_bytes(0) <= std::max(before, world.limit.value),
           "the pool grew past its limit");
  if (world.setup.schedule != 0) add_to_digest(fits ? bytes : 0);
  return fits ? std::optional(adopt(pointer, bytes, stream, in_capture)) : std::nullopt;
}

TestBlock Worker::adopt(void* pointer, std::size_t bytes, const StreamUse& stream, Claim claim) {
  claim.memory = {static_cast<std::byte*>(pointer), bytes};
  claim.stream = stream;
  TestBlock block{.memory = claim.memory, .tag = thread_scope.tag, .stream = stream.life};
  block.users.work = world.oracle.claim(claim);
  if (claim.capture) block.users.graphs = {claim.capture};
  return block;
}

void Worker::free(std::optional<TestBlock>& block, Stream stream, bool tells_size) {
  const TestBlock freed = *std::exchange(block, std::nullopt);
  world.oracle.release(freed.memory, freed.users);
  must([&] {
    world.pool->deallocate(freed.memory.data(), tells_size ? freed.memory.size() : 0, stream);
  });
}

void Worker::note_work(TestBlock& block) const {
  if (stage.simulator == nullptr || block.memory.empty()) return;
  std::erase_if(block.users.work, [&](WorkId work) { return stage.simulator->has_finished(work); });
  block.users.work.push_back(stage.simulator->last_work());
}

void Worker::write(TestBlock& block, Stream stream, std::uint64_t choice) {
  const auto value = static_cast<std::byte>(1 + choice % 255);
  block.value = value;
  // On a real GPU, contents are the only witness to an overlap, so all of them are written.
  if (stage.is_gpu && stage.simulator == nullptr && !block.memory.empty())
    return stage.fill(block.memory, value, stream);
  for_each_spot(block.memory, [&](std::span<std::byte> spot) { stage.fill(spot, value, stream); });
  note_work(block);
}

std::vector<Reading> Worker::read(TestBlock& block, Stream stream) {
  std::vector<Reading> readings;
  if (!block.value) return readings;
  for_each_spot(block.memory, [&](std::span<std::byte> spot) {
    if (const auto copy = stage.read(spot, stream); !copy.empty())
      readings.push_back({copy, *block.value});
  });
  if (!readings.empty()) note_work(block);
  return readings;
}

void Worker::expect_later(const std::vector<Reading>& readings) {
  const std::lock_guard lock(world.mutex);
  world.readings.insert(world.readings.end(), readings.begin(), readings.end());
}

void Worker::linger(std::uint64_t choice) {
  if (scheduler != nullptr)
    pause_for(std::chrono::microseconds(choice % 16 == 0 ? 10'000 : choice % 256));
}

Statistics Worker::audit() {
  Statistics pool;
  must([&] { pool = world.pool->statistics(); });
  const std::array parts{pool.live_bytes,    pool.cached_bytes, pool.awaiting_bytes,
                         pool.trapped_bytes, pool.graph_bytes,  pool.reserved_bytes};
  std::size_t rest = pool.physical_bytes;
  for (const std::size_t part : parts) {
    expect(part <= rest, "the statistics come to more than the physical bytes");
    rest -= part;
  }
  expect(rest == 0 && pool.peak_physical_bytes <= world.setup.limit,
         "the statistics do not add up, or pass the limit");
  if (world.threads_run) return pool;

  const Oracle::Totals truth = world.oracle.totals();
  const std::size_t in_objects = world.store ? world.store->statistics().device_bytes : 0;
  expect(pool.live_bytes == truth.live_bytes + in_objects &&
             (in_objects != 0 || pool.live_blocks == truth.live_blocks),
         "the live figures are not exact");
  // The oracle hears of a block late and of its free early, so with threads it sees less.
  expect(world.setup.threads == 1 && !world.has_had_objects
             ? pool.peak_live_bytes == truth.peak_live_bytes
             : pool.peak_live_bytes >= truth.peak_live_bytes,
         "the live peak is not exact");
  if (stage.simulator != nullptr && world.is_quiet()) {
    expect(pool.physical_bytes == stage.simulator->used_bytes(0) &&
               pool.peak_physical_bytes == stage.simulator->peak_bytes(0),
           "the physical figures are not the driver's");
  }
  return pool;
}

}  // namespace jitalloc::fuzz
