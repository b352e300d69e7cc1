// A tag goes to sleep, loses a block meanwhile, and wakes. The later reads check its contents.
#include "jitalloc/adapters/scopes.hpp"
#include "jitalloc/tools/fuzz/operations.hpp"
#include "jitalloc/tools/fuzz/worker.hpp"

namespace jitalloc::fuzz {
namespace {

void sleep_and_wake(Worker& worker, TagId tag, Contents contents,
                    std::vector<std::optional<TestBlock>*>& blocks, bool frees_one) {
  World& world = worker.world;
  Pool& pool = *world.pool;
  bool is_refused = false;
  worker.attempt([&] {
    try {
      pool.sleep(tag, contents, &*world.stager);
    } catch (const InvalidArgument&) {
      is_refused = true;  // some of it is a graph's
    }
  });
  pool.validate();
  if (frees_one && !is_refused && !blocks.empty() && (*blocks.back())->users.graphs.empty()) {
    worker.must([&] { world.stage->synchronize_all(); });
    worker.must([&] { pool.deallocate((*blocks.back())->memory.data(), 0, nullptr); });
    blocks.back()->reset();
    blocks.pop_back();
  }
  if (worker.attempt([&] { pool.wake(tag, &*world.stager); })) return;
  pool.validate();
  worker.must([&] { pool.set_limit(world.limit.value = world.setup.limit); });
  worker.must([&] { pool.wake(tag, &*world.stager); });
}

bool sleep_tag(Worker& worker, const Step& step) {
  World& world = worker.world;
  if (world.threads_run || worker.accesses != 0) return false;
  const TagId tag = tag_named(step.choice % 2 == 0 ? "weights" : "scratch");
  // Keeping copies every byte, and gigabytes take long enough to pass for a hang.
  const bool discards = step.choice % 8 == 3 || world.setup.limit > 256 * MiB;
  const Contents contents = discards ? Contents::discard : Contents::keep;
  // The oracle knows blocks by their physical bytes, which are about to change.
  std::vector<std::optional<TestBlock>*> blocks;
  for (auto& slot : world.blocks) {
    if (!slot.value || slot.value->tag != tag) continue;
    if (contents == Contents::discard && (slot.value->is_lent || !slot.value->users.graphs.empty()))
      return false;
    blocks.push_back(&slot.value);
  }
  for (const auto* block : blocks) world.oracle.release((*block)->memory, {});
  sleep_and_wake(worker, tag, contents, blocks, step.choice % 3 == 0);
  for (auto* block : blocks) {
    world.oracle.claim({(*block)->memory});
    if (contents == Contents::discard) (*block)->value.reset();
  }
  world.pool->validate();
  return true;
}

// Its blocks then come from an arena of their own.
bool allocate_sleepable(Worker& worker, const Step& step) {
  const TagId tag = tag_named("sleepable");
  make_sleepable(tag);
  const TagScope scope(tag);
  worker.world.has_had_arenas = true;
  const StreamUse stream = worker.use(step.stream);
  auto block = stream ? worker.allocate(step.bytes, stream) : std::nullopt;
  if (!block) return false;
  worker.write(*block, stream, step.choice);
  worker.expect_later(worker.read(*block, stream));
  worker.free(block, stream);
  return true;
}

}  // namespace

std::vector<Operation> sleep_operations() {
  return {{"sleep", "sleep", 2, sleep_tag}, {"allocate_sleepable", "sleep", 4, allocate_sleepable}};
}

}  // namespace jitalloc::fuzz
