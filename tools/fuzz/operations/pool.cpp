// Calls about the pool as a whole.
#include "jitalloc/allocator/inspection/inspect.hpp"
#include "jitalloc/tools/fuzz/operations.hpp"
#include "jitalloc/tools/fuzz/worker.hpp"

namespace jitalloc::fuzz {
namespace {

bool reserve_bytes(Worker& worker, const Step& step) {
  World& world = worker.world;
  auto& slot = world.arenas.at(step.slot % world.arenas.size());
  const auto lease = slot.own();
  if (!lease) return false;
  slot.value = {};
  if (step.choice % 4 == 3) return true;
  const auto reserve = [&] {
    slot.value = step.choice % 4 == 2 ? world.pool->reserve_until(step.bytes, time_now())
                                      : world.pool->reserve(step.bytes);
  };
  worker.attempt(reserve, step.choice % 4 != 2);
  world.has_had_arenas = true;
  return true;
}

bool trim_pool(Worker& worker, const Step& step) {
  worker.must([&] { worker.world.pool->trim(step.choice % 2 == 0 ? Pool::kAll : step.bytes); });
  return true;
}

bool change_limit(Worker& worker, const Step& step) {
  World& world = worker.world;
  const auto lease = world.limit.own();
  if (!lease) return false;
  world.limit.value =
      world.setup.limit - (step.choice % 2 == 0 ? 0 : step.bytes % (world.setup.limit + 1));
  worker.must([&] { world.pool->set_limit(world.limit.value); });
  return true;
}

// Does the service thread's work, with its clock run ahead so that pages decay.
bool maintain_pool(Worker& worker, const Step& step) {
  World& world = worker.world;
  for (std::uint64_t tick = 0; tick <= step.choice % 12; ++tick) {
    const std::chrono::milliseconds ahead(world.skipped_ms += 100);
    worker.must([&] { world.pool->maintain(time_now() + ahead); });
  }
  return true;
}

bool audit_pool(Worker& worker, const Step& /*step*/) {
  World& world = worker.world;
  worker.audit();
  world.pool->validate();
  std::vector<TagUsage> tags;
  worker.must([&] { tags = world.pool->tag_usage(); });
  for (TagUsage& tag : world.threads_run ? std::span<TagUsage>() : tags) {
    const TagId id = tag_named(tag.name);
    for (const auto& slot : world.blocks) {
      if (slot.value && slot.value->tag == id) tag.live_bytes -= slot.value->memory.size();
    }
    expect(tag.live_bytes == 0 || (id == kUntagged && world.has_had_objects),
           "a tag's bytes are not exact");
  }
  return true;
}

bool dump_pool(Worker& worker, const Step& /*step*/) {
  const World& world = worker.world;
  const std::array<const Pool*, 1> pools{&*world.pool};
  worker.must(
      [&] { inspect(pools, world.store ? &*world.store : nullptr).devices.at(0).validate(); });
  return true;
}

}  // namespace

std::vector<Operation> pool_operations() {
  return {{"audit", "blocks", 4, audit_pool},
          {"dump", "blocks", 1, dump_pool},
          {"reserve", "reservations", 8, reserve_bytes},
          {"trim", "upkeep", 2, trim_pool},
          {"set_limit", "upkeep", 3, change_limit},
          {"maintain", "upkeep", 3, maintain_pool}};
}

}  // namespace jitalloc::fuzz
