#include "jitalloc/tools/simulator/machine.hpp"

namespace jitalloc::simulator {
namespace {

template <class Action>
auto with_machine(Action action) {
  const std::lock_guard lock(driver().mutex);
  return action(*driver().machine);
}

class Controls final : public Simulator {
 public:
  void reset(const Hardware& hardware) override {
    const std::lock_guard lock(driver().mutex);
    driver().machine = std::make_unique<Machine>(hardware);
    driver().interceptor.reset();
    caller = {};
  }

  void intercept(Interceptor interceptor) override {
    const std::lock_guard lock(driver().mutex);
    driver().interceptor =
        interceptor ? std::make_shared<Interceptor>(std::move(interceptor)) : nullptr;
  }

  void poison() override {
    with_machine([](Machine& machine) { machine.sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS; });
  }

  void run_some(std::size_t count, std::uint64_t seed) override {
    with_machine([&](Machine& machine) {
      try {
        if (machine.sticky_error == CUDA_SUCCESS) machine.queue.run_some(count, seed);
      } catch (const Refusal& refusal) {
        report(machine, "queued work", refusal);
      }
    });
  }

  std::vector<std::string> violations() override {
    return with_machine([](Machine& machine) { return machine.violations; });
  }

  Holdings holdings() override {
    return with_machine([](Machine& machine) {
      Holdings held{.events = machine.events.size(),
                    .user_objects = machine.user_objects,
                    .context_references = machine.context_references};
      machine.memory.count(held);
      return held;
    });
  }

  std::size_t calls(std::string_view name) override {
    return with_machine([&](Machine& machine) {
      const auto count = machine.calls.find(name);
      return count != machine.calls.end() ? count->second : 0;
    });
  }

  std::size_t used_bytes(int gpu) override {
    return with_machine([&](Machine& machine) { return machine.memory.usage(gpu).bytes; });
  }

  std::size_t peak_bytes(int gpu) override {
    return with_machine([&](Machine& machine) { return machine.memory.usage(gpu).peak; });
  }

  std::vector<Extent> translate(std::uint64_t address, std::size_t bytes, int gpu) override {
    return with_machine([&](Machine& machine) {
      return machine.memory.translate({address, bytes}, gpu);
    });
  }

  WorkId last_work() override { return caller.last_work; }

  bool has_finished(WorkId work) override {
    return with_machine([&](Machine& machine) { return machine.queue.has_finished({work}); });
  }

  bool precedes(WorkId work, CUstream stream) override {
    return with_machine([&](Machine& machine) {
      return machine.queue.precedes(work, machine.streams.frontier_of(machine.stream(stream)));
    });
  }

  [[nodiscard]] bool is_inside_call() const override { return caller.inside_call; }
};

}  // namespace

extern "C" Simulator* jitalloc_simulator() {
  static constinit Controls controls;
  return &controls;
}

}  // namespace jitalloc::simulator
