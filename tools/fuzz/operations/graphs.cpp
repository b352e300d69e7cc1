// Capturing, replaying and destroying graphs.
#include <random>

#include "jitalloc/tools/fuzz/operations.hpp"
#include "jitalloc/tools/fuzz/worker.hpp"

namespace jitalloc::fuzz {
namespace {

// What is queued on one or two streams during a capture.
class CaptureScript {
 public:
  CaptureScript(Worker& worker, TestGraph& graph, const Step& step, const StreamUse& origin,
                const StreamUse& side)
      : worker_(worker),
        graph_(graph),
        streams_{&origin, side ? &side : &origin},
        random_(step.choice),
        most_bytes_(step.bytes) {}

  void play(std::optional<TestBlock>* outsider) {
    order(1, 0);
    for (std::uint64_t turn = random_() % 12; turn != 0; --turn) {
      const std::size_t side = random_() % 2;
      Local& local = locals_.at(random_() % locals_.size());
      if (random_() % 4 == 0) order(side, 1 - side);
      if (local.block) {
        if (local.side != side) order(side, local.side);
        finish(local.block, side);
      } else {
        begin(local, side);
      }
    }
    order(0, 1);
    if (outsider != nullptr) use_outsider(*outsider);
  }

  // Blocks that outlive the capture are freed on an ordinary stream, while the graph lives.
  void free_the_rest(Stream stream) {
    for (Local& local : locals_) {
      if (local.block) worker_.free(local.block, stream);
    }
  }

 private:
  struct Local {
    std::optional<TestBlock> block;
    std::size_t side = 0;
  };

  [[nodiscard]] Stream stream(std::size_t side) const { return *streams_.at(side); }
  CaptureTime& time(std::size_t side) { return times_.at(streams_[0] == streams_[1] ? 0 : side); }

  void order(std::size_t later, std::size_t earlier) {
    worker_.stage.order_after(stream(later), stream(earlier));
    time(later) = {std::max(time(later)[0], time(earlier)[0]),
                   std::max(time(later)[1], time(earlier)[1])};
  }

  void read(TestBlock& block, std::size_t side) {
    const std::vector<Reading> readings = worker_.read(block, stream(side));
    graph_.readings.insert(graph_.readings.end(), readings.begin(), readings.end());
    if (!readings.empty()) ++time(side).at(side);
  }

  void begin(Local& local, std::size_t side) {
    local = {worker_.allocate(1 + random_() % (most_bytes_ + 1), *streams_.at(side),
                              {.capture = graph_.life, .time = time(side)}),
             side};
    if (!local.block) return;
    worker_.write(*local.block, stream(side), random_());
    ++time(side).at(side);
  }

  void finish(std::optional<TestBlock>& block, std::size_t side) {
    read(*block, side);
    block->users.freed_at = time(side);
    worker_.free(block, stream(side));
  }

  void use_outsider(std::optional<TestBlock>& block) {
    block->is_lent = true;
    block->users.graphs.push_back(graph_.life);
    if (random_() % 2 == 0 && worker_.world.setup.announces != 0) return finish(block, 0);
    read(*block, 0);
    worker_.must([&] { worker_.world.pool->declare_use(block->memory.data(), stream(0)); });
  }

  Worker& worker_;
  TestGraph& graph_;
  std::array<const StreamUse*, 2> streams_;
  std::array<CaptureTime, 2> times_{};
  std::array<Local, 3> locals_;
  std::minstd_rand random_;
  std::size_t most_bytes_;
};

// Orders the capture's stream after the block's own, if the graph is to use it.
bool invite(Worker& worker, const TestBlock& block, const StreamUse& origin) {
  if (block.stream == origin.life) return true;
  const StreamUse from = worker.use(block.stream);
  if (from) worker.stage.order_after(origin, from);
  return bool(from);
}

auto& graph_slot(Worker& worker, const Step& step) {
  return worker.world.graphs.at(step.slot % worker.world.graphs.size());
}

void tell_pools(Worker& worker, void (Pool::*news)()) {
  if (worker.world.setup.announces == 0) return;
  for (Pool* pool : {&*worker.world.pool, &*worker.world.pinned})
    worker.must([&] { (pool->*news)(); });
}

bool capture(Worker& worker, const Step& step) {
  World& world = worker.world;
  auto& slot = graph_slot(worker, step);
  auto& outsider = world.blocks.at(step.slot);
  const std::array leases{slot.own(), outsider.own()};
  const StreamUse origin = worker.use(2 + step.stream % (kStreams - 2), true);
  const StreamUse side = worker.use(2 + step.choice % (kStreams - 2), true);
  if (!worker.stage.is_gpu || !leases[0] || slot.value || !origin) return false;
  const bool has_outsider = leases[1] && outsider.value && invite(worker, *outsider.value, origin);

  world.has_had_arenas = true;
  TestGraph graph{.life = std::make_shared<GraphLife>(), .stream = origin.life};
  CaptureScript script(worker, graph, step, origin, side);
  tell_pools(worker, &Pool::announce_capture);
  graph.launch =
      worker.stage.capture(origin, [&] { script.play(has_outsider ? &outsider.value : nullptr); });
  tell_pools(worker, &Pool::end_capture);
  script.free_the_rest(origin);
  slot.value = std::move(graph);
  return true;
}

bool launch_graph(Worker& worker, const Step& step) {
  auto& slot = graph_slot(worker, step);
  const auto lease = slot.own();
  const StreamUse stream = lease && slot.value ? worker.use(slot.value->stream) : StreamUse{};
  if (!stream) return false;
  slot.value->launch(stream);
  if (auto* const simulator = worker.stage.simulator)
    worker.world.oracle.note_launch(*slot.value->life, simulator->last_work());
  worker.expect_later(std::exchange(slot.value->readings, {}));
  return true;
}

bool destroy_graph(Worker& worker, const Step& step) {
  auto& slot = graph_slot(worker, step);
  const auto lease = slot.own();
  if (!lease || !slot.value) return false;
  worker.world.oracle.note_end(*slot.value->life);
  slot.value.reset();
  return true;
}

}  // namespace

std::vector<Operation> graph_operations() {
  return {{"capture", "graphs", 12, capture},
          {"launch", "graphs", 12, launch_graph},
          {"destroy_graph", "graphs", 12, destroy_graph}};
}

}  // namespace jitalloc::fuzz
