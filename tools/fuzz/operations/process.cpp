// Threads that exit, processes that fork, and processes that share a budget and are killed.
#include <sys/wait.h>
#include <unistd.h>

#include "jitalloc/tools/fuzz/crowd.hpp"
#include "jitalloc/tools/fuzz/lockstep.hpp"
#include "jitalloc/tools/fuzz/operations.hpp"
#include "jitalloc/tools/fuzz/worker.hpp"

namespace jitalloc::fuzz {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kHeapSurvivesFork = false;  // another thread may hold a sanitizer's own lock
#else
constexpr bool kHeapSurvivesFork = true;
#endif

// A thread-local destructor frees the thread's block, and allocates once more.
bool exit_thread(Worker& parent, const Step& step) {
  std::exception_ptr failure;
  const auto use_a_block = [&](Worker& worker) {
    try {
      const StreamUse stream = worker.use(step.stream);
      auto block = stream ? worker.allocate(step.bytes, stream) : std::nullopt;
      if (!block) return;
      worker.write(*block, stream, step.choice);
      worker.expect_later(worker.read(*block, stream));
      worker.free(block, stream);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  };
  Lockstep::run_in_new_thread([&] {
    thread_local const std::shared_ptr<Worker> worker(new Worker(parent.world, kMostThreads - 1),
                                                      [&](Worker* dying) {
                                                        use_a_block(*dying);
                                                        delete dying;
                                                      });
    use_a_block(*worker);
  });
  if (failure) std::rethrow_exception(failure);
  return true;
}

// Returns whether the pool behaved as a child's should.
bool behaves_in_child(Worker& worker, const std::optional<TestBlock>& block) {
  Pool& pool = *worker.world.pool;
  try {
    if (block) pool.deallocate(block->memory.data(), 0, nullptr);
    const Allocation fresh(pool, 1, nullptr);
    pool.validate();
  } catch (const Unavailable&) {
    return worker.stage.is_gpu;
  } catch (const OutOfMemory&) {
    // Also an answer.
  }
  return !worker.stage.is_gpu;
}

bool fork_child(Worker& worker, const Step& step) {
  auto& slot = worker.world.blocks.at(step.slot);
  const auto lease = slot.own();
  if (!lease || step.choice % 4 != 0 || (!kHeapSurvivesFork && !worker.world.is_quiet()))
    return false;
  const pid_t child = fork();
  if (child == 0) {
    scheduler = nullptr;
    alarm(20);
    _exit(behaves_in_child(worker, slot.value) ? 0 : 1);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) return false;
  expect(status == 0, "a forked child crashed, hung, or could use the wrong pools");
  return true;
}

bool kill_neighbours(Worker& worker, const Step& step) {
  if (step.choice % 64 != 0 || !worker.world.is_quiet() || !kHeapSurvivesFork) return false;
  try {
    run_crowd(2 + step.slot % 3, 4, step.bytes);
  } catch (const std::runtime_error& finding) {
    expect(false, finding.what());
  }
  return true;
}

}  // namespace

std::vector<Operation> process_operations() {
  return {{"exit_thread", "threads", 2, exit_thread},
          {"fork", "fork", 1, fork_child},
          {"kill_neighbours", "processes", 1, kill_neighbours}};
}

}  // namespace jitalloc::fuzz
