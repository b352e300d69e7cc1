#include "jitalloc/tools/fuzz/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "jitalloc/allocator/ranges/range_node.hpp"
#include "jitalloc/tools/fuzz/lockstep.hpp"
#include "jitalloc/tools/fuzz/operations.hpp"
#include "jitalloc/tools/fuzz/worker.hpp"

namespace jitalloc::fuzz {
namespace {

std::unique_ptr<Stage> make_stage(const Program& program) {
  if (program.device == "host") return make_host_stage(program.setup);
#ifdef JITALLOC_HAS_CUDA
  return make_cuda_stage(program.setup);
#else
  throw InvalidArgument("this build is host only");
#endif
}

void expect_no_violation(const World& world) {
  if (world.stage->simulator == nullptr) return;
  for (const std::string& violation : world.stage->simulator->violations())
    report_finding(violation);
}

void expect_all_returned(const simulator::Holdings& held) {
  expect(held == simulator::Holdings{},
         fmt::format("the driver never got back {} pages, {} mappings, {} reservations, {} events, "
                     "{} user objects and {} contexts",
                     held.pages, held.mappings, held.reservations, held.events, held.user_objects,
                     held.context_references));
}

// After a sticky error any call may fail, the harness's own too. Nothing else may.
void guarded(World& world, const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    expect_no_violation(world);
    expect(world.faults.poisoned && dynamic_cast<const DeviceFailure*>(&error) != nullptr,
           fmt::format("an unexpected error: {}", error.what()));
  }
  ++board().heartbeat;
}

void open(Worker& worker) {
  World& world = worker.world;
  world.streams[0].value = std::make_shared<StreamLife>(nullptr);
  for (auto& slot : std::span(world.streams).subspan(1))
    slot.value = std::make_shared<StreamLife>(worker.stage.create_stream());
  worker.must([&] {
    world.pinned.emplace(worker.stage.open_device(pinned_for(0)), Settings{.limit = 6 * MiB},
                         Upkeep::caller);
  });
  worker.must([&] { world.stager.emplace(*world.pinned, Executor{.threads = 1}); });
  worker.must(
      [&] { world.host.emplace(make_host_device(kHostMemory, GiB), Settings{}, Upkeep::caller); });
  worker.must([&] {
    world.store.emplace([&world](int ordinal) -> Pool& {
      return ordinal == 0 ? *world.pool : ordinal == kHostMemory ? *world.host : *world.pinned;
    });
  });
  const Settings settings{.limit = world.limit.value = world.setup.limit,
                          .idle_after = std::chrono::milliseconds(200),
                          .idle_floor = 4 * MiB};
  worker.must([&] {
    world.pool.emplace(worker.stage.open_device(0), settings,
                       world.setup.service != 0 ? Upkeep::service_thread : Upkeep::caller);
  });
}

void run_threads(World& world, const Program& program) {
  const auto work = [&](std::size_t thread) {
    Worker worker(world, thread);
    for (const Step& step : program.steps) {
      if (step.thread != thread) continue;
      interleave();
      guarded(world, [&] {
        if (step.operation->run(worker, step))
          ++board().applied.at(static_cast<std::size_t>(step.operation - operations().data()));
      });
    }
  };
  if (std::ranges::any_of(program.steps,
                          [](const Step& step) { return step.operation->feature == "heap"; }))
    world.kernels.emplace();
  world.threads_run = world.setup.threads > 1;
  if (world.setup.schedule != 0) {
    Lockstep::run(world.setup.threads, world.setup.schedule, work);
  } else {
    std::vector<std::jthread> threads;
    for (std::size_t thread = 0; thread < world.setup.threads; ++thread)
      threads.emplace_back(work, thread);
  }
  world.threads_run = false;
  if (world.kernels) guarded(world, [&] { world.kernels->check(); });
}

void check_contents(Worker& worker) {
  World& world = worker.world;
  worker.stage.synchronize_all();
  for (auto& slot : world.blocks) {
    if (slot.value) worker.expect_later(worker.read(*slot.value, nullptr));
  }
  worker.stage.synchronize_all();
  for (const auto& [bytes, value] : world.readings) {
    expect(std::ranges::count(bytes, value) == std::ssize(bytes),
           "a block's contents did not survive");
  }
}

void free_everything(Worker& worker) {
  World& world = worker.world;
  for (auto& slot : world.graphs) {
    if (slot.value) world.oracle.note_end(*slot.value->life);
    slot.value.reset();
  }
  for (auto& slot : world.arenas) slot.value = {};
  world.pin.value.reset();
  world.store->validate();
  board().spills += world.store->statistics().spills;
  world.store.reset();
  expect(world.externals == 0 || world.faults.poisoned, "an external was never handed back");
  expect(world.host->statistics().live_bytes == 0, "an object's host copy was never freed");
  for (auto& slot : world.blocks) {
    if (slot.value) guarded(world, [&] { worker.free(slot.value, nullptr); });
  }
}

// With nothing live, the whole limit must come as one block, and then all go back to the driver.
void check_nothing_is_lost(Worker& worker) {
  World& world = worker.world;
  worker.must([&] { world.pool->set_limit(world.limit.value = world.setup.limit); });
  const std::size_t most = round_down(worker.audit().obtainable_bytes(), 2 * MiB);
  if (worker.stage.simulator != nullptr) {
    expect(most == round_down(std::min(world.setup.limit, world.setup.capacity), 2 * MiB),
           "an empty pool cannot offer its whole limit");
  }
  // Left out where it would take thousands of pages, or a real device's last byte.
  if (most != 0 && most <= 256 * MiB) {
    auto block = worker.allocate(most, worker.use(0));
    expect(block.has_value(), "an empty pool refused a block of its whole limit");
    worker.free(block, nullptr);
  }
  worker.must([&] { world.pool->trim(); });
  expect(worker.audit().physical_bytes == 0, "an empty pool kept pages after a trim");
}

}  // namespace

Exposure run(const Program& program) {
  board().setup = program.setup;
  RangeNode::fill_reserve();  // or a process's first program would count its allocations otherwise
  simulator::Simulator* simulator = nullptr;
  Exposure exposure;
  bool leak_is_excused = false;
  {
    const auto world = std::make_unique<World>(program.setup, make_stage(program));
    Worker closer(*world, 0);
    guarded(*world, [&] { open(closer); });
    if (world->pool) {
      run_threads(*world, program);
      guarded(*world, [&] { closer.audit(); });
      guarded(*world, [&] { world->pool->validate(); });
      exposure = {world->faults.calls, world->faults.allocations};
      world->faults.disarm();
      guarded(*world, [&] { check_contents(closer); });
      free_everything(closer);
      if (!world->faults.poisoned) guarded(*world, [&] { check_nothing_is_lost(closer); });
      guarded(*world, [&] { world->pool->validate(); });
      guarded(*world, [&] { world->pinned->validate(); });
      world->pool.reset();
    }
    for (auto& slot : std::span(world->streams).subspan(1))
      world->stage->destroy_stream(slot.value->handle);
    expect_no_violation(*world);
    simulator = world->stage->simulator;
    leak_is_excused = world->faults.leak_is_excused;
  }
  if (simulator != nullptr && !leak_is_excused) expect_all_returned(simulator->holdings());
  ++board().programs;
  return exposure;
}

}  // namespace jitalloc::fuzz
