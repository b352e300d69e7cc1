// The life of streams, and the progress of their work.
#include "jitalloc/tools/fuzz/operations.hpp"
#include "jitalloc/tools/fuzz/worker.hpp"

namespace jitalloc::fuzz {
namespace {

bool synchronize_stream(Worker& worker, const Step& step) {
  const StreamUse stream = worker.use(step.stream);
  if (stream) worker.stage.synchronize(stream);
  return bool(stream);
}

// Simulated work moves on a little, and real work is held back a little.
bool shift_work(Worker& worker, const Step& step) {
  if (worker.stage.simulator != nullptr) {
    worker.stage.simulator->run_some(1 + step.choice % 8, step.choice);
  } else if (const StreamUse stream = worker.use(step.stream); stream && step.choice % 4 == 0) {
    worker.stage.delay(stream);
  }
  return worker.stage.is_gpu;
}

// The new stream gets the old one's handle, where the driver reuses them.
bool replace_stream(Worker& worker, const Step& step) {
  auto& slot = worker.world.streams.at(step.stream);
  const auto lease = slot.own();
  const StreamUse old = lease ? worker.use(slot.value, true) : StreamUse{};
  if (!old || old.life->is_default() || old.life->promised) return false;
  old.life->alive = false;
  worker.stage.destroy_stream(old);
  slot.value = std::make_shared<StreamLife>(worker.stage.create_stream());
  return true;
}

bool promise(Worker& worker, const Step& step) {
  const StreamUse stream = worker.use(step.stream, true);
  if (!stream || stream.life->only_thread || worker.world.setup.announces == 0) return false;
  worker.must([&] { worker.world.pool->promise_stream(stream); });
  stream.life->promised = true;
  return true;
}

}  // namespace

std::vector<Operation> stream_operations() {
  return {{"synchronize", "blocks", 20, synchronize_stream},
          {"shift_work", "streams", 40, shift_work},
          {"replace_stream", "streams", 8, replace_stream},
          {"promise", "streams", 1, promise}};
}

}  // namespace jitalloc::fuzz
