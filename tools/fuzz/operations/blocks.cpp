// Allocating, using and freeing blocks.
#include "jitalloc/tools/fuzz/operations.hpp"
#include "jitalloc/tools/fuzz/worker.hpp"

namespace jitalloc::fuzz {
namespace {

using MaybeBlock = std::optional<TestBlock>;

// Lets go of a block on a stream that may free it, if there is one.
bool let_go(Worker& worker, MaybeBlock& block, const Step& step) {
  // One that no work has touched may be freed on any stream.
  const StreamUse stream = block->value ? worker.use(block->stream) : worker.use(step.stream);
  // Fencing every stream would break a capture that has not been announced.
  const bool names_none = worker.world.setup.announces != 0 && (!stream || step.choice % 16 == 15);
  if (!stream && !names_none) return false;
  if (stream && step.choice % 4 == 1) worker.expect_later(worker.read(*block, stream));
  worker.free(block, names_none ? any_stream() : Stream{stream}, step.choice % 8 != 2);
  return true;
}

template <bool (*Action)(Worker&, MaybeBlock&, const Step&)>
bool on_block(Worker& worker, const Step& step) {
  auto& slot = worker.world.blocks.at(step.slot);
  const auto lease = slot.own();
  return lease && slot.value && Action(worker, slot.value, step);
}

template <class Allocate>
bool replace_block(Worker& worker, const Step& step, Allocate allocate) {
  auto& slot = worker.world.blocks.at(step.slot);
  const auto lease = slot.own();
  if (!lease || (slot.value && !let_go(worker, slot.value, step))) return false;
  const StreamUse stream = worker.use(step.stream);
  if (!stream) return false;
  const TagScope tag(std::array{"", "weights", "scratch"}.at(step.choice % 3));
  slot.value = allocate(stream);
  if (slot.value && step.choice % 8 != 7)
    worker.write(*slot.value, stream, step.choice + step.slot);
  return true;
}

bool allocate_block(Worker& worker, const Step& step) {
  return replace_block(
      worker, step, [&](const StreamUse& stream) { return worker.allocate(step.bytes, stream); });
}

bool allocate_reserved(Worker& worker, const Step& step) {
  auto& arena = worker.world.arenas.at(step.choice % worker.world.arenas.size());
  const auto lease = arena.share();
  if (!lease || !arena.value.lease()) return false;
  const ArenaScope scope(arena.value);
  return allocate_block(worker, step);
}

bool allocate_with_deadline(Worker& worker, const Step& step) {
  std::stop_source stop;
  if (step.choice % 4 == 3) stop.request_stop();
  return replace_block(worker, step, [&](const StreamUse& stream) {
    void* pointer = nullptr;
    const Deadline deadline = time_now() + std::chrono::microseconds(step.choice % 1500);
    worker.attempt([&] {
      pointer = worker.world.pool->allocate_until(step.bytes, stream, deadline, stop.get_token());
    });
    return pointer != nullptr ? MaybeBlock(worker.adopt(pointer, step.bytes, stream))
                              : std::nullopt;
  });
}

bool write_block(Worker& worker, MaybeBlock& block, const Step& step) {
  const StreamUse stream = worker.use(block->stream);
  if (!stream || block->is_lent) return false;
  worker.write(*block, stream, step.choice);
  return true;
}

bool verify_block(Worker& worker, MaybeBlock& block, const Step& /*step*/) {
  const StreamUse stream = worker.use(block->stream);
  if (stream) worker.expect_later(worker.read(*block, stream));
  return bool(stream);
}

bool hand_over(Worker& worker, MaybeBlock& block, const Step& step) {
  const StreamUse from = worker.use(block->stream);
  const StreamUse to = worker.use(step.stream);
  if (!from || !to) return false;
  worker.stage.order_after(to, from);
  block->stream = to.life;
  return true;
}

bool lend(Worker& worker, MaybeBlock& block, const Step& step) {
  const StreamUse from = worker.use(block->stream);
  const StreamUse to = worker.use(step.stream);
  if (!from || !to || !block->value) return false;
  block->is_lent = true;
  worker.stage.order_after(to, from);
  worker.expect_later(worker.read(*block, to));
  const bool names_none = worker.world.setup.announces != 0 && step.choice % 16 == 15;
  worker.must([&] {
    worker.world.pool->declare_use(block->memory.data(), names_none ? any_stream() : Stream{to});
  });
  if (to.life->promised) worker.expect_later(worker.read(*block, to));
  return true;
}

bool free_wrongly(Worker& worker, MaybeBlock& block, const Step& step) {
  std::byte* const start = block->memory.data();
  std::byte foreign{};
  const std::array<std::pair<void*, std::size_t>, 3> mistakes{
      {{start + 1, 0}, {start, block->memory.size() + 1}, {&foreign, 1}}};
  const auto& mistake = mistakes.at(step.choice % mistakes.size());
  bool refused = false;
  worker.must([&] {
    try {
      worker.world.pool->deallocate(mistake.first, mistake.second, nullptr);
    } catch (const InvalidArgument&) {
      refused = true;
    }
  });
  expect(refused, "a mistaken free was accepted");
  return true;
}

}  // namespace

std::vector<Operation> block_operations() {
  return {{"allocate", "blocks", 300, allocate_block},
          {"free", "blocks", 150, on_block<let_go>},
          {"write", "blocks", 20, on_block<write_block>},
          {"verify", "blocks", 30, on_block<verify_block>},
          {"hand_over", "streams", 40, on_block<hand_over>},
          {"lend", "streams", 40, on_block<lend>},
          {"allocate_reserved", "reservations", 40, allocate_reserved},
          {"allocate_waiting", "waits", 4, allocate_with_deadline},
          {"free_wrongly", "mistakes", 3, on_block<free_wrongly>}};
}

}  // namespace jitalloc::fuzz
