#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jitalloc/allocator/budgets/ledger.hpp"
#include "jitalloc/gpu/cuda_device.hpp"
#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tools/bench/benchmarks.hpp"
#include "jitalloc/tools/bench/report.hpp"
#include "jitalloc/tools/bench/timing.hpp"
#include "jitalloc/tools/fuzz/crowd.hpp"

namespace jitalloc::bench {
namespace {

Pool member_of(const std::optional<std::string>& budget, bool on_gpu = false) {
  return Pool(on_gpu ? make_cuda_device(0) : make_host_device(0, TiB), {.budget = budget});
}

// Two processes each take 70% of the budget in turn, and keep it as their cache.
double median_hand_over_ms(const std::string& name, std::size_t limit, bool on_gpu) {
  constexpr int kTurns = 100;
  const auto ledger = Ledger::create(name, limit, false);
  std::array<std::array<int, 2>, 2> pipes{};
  for (auto& ends : pipes) check_call(pipe(ends.data()) == 0, "pipe");
  const pid_t child = fork();
  const bool is_child = child == 0;
  std::vector<double> times;
  {
    Pool memory = member_of(name, on_gpu);
    char baton = 0;
    for (int turn = 0; turn < kTurns; ++turn) {
      if (is_child || turn != 0) check_call(read(pipes.at(is_child)[0], &baton, 1) == 1, "read");
      std::optional<Allocation> block;
      times.push_back(nanoseconds_for([&] { block.emplace(memory, limit / 10 * 7, nullptr); }) /
                      1e6);
      block.reset();
      check_call(write(pipes.at(!is_child)[1], &baton, 1) == 1, "write");
    }
    if (is_child) _exit(0);
    waitpid(child, nullptr, 0);
  }
  Ledger::remove(name);
  return median(times);
}

double warm_ns(const std::optional<std::string>& budget) {
  Pool memory = member_of(budget);
  return ns_per_call(1, [&](std::size_t) { Allocation(memory, MiB, nullptr).reset(); }) / 2;
}

}  // namespace

void run_budget(const Options& options) {
  const std::string name = fmt::format("bench-{}", getpid());
  print_heading("A shared budget, on the host device");
  for (const std::size_t limit : {GiB, 80 * GiB}) {
    print_figure(fmt::format("ms to take 70% of {} over, with mapping", format_bytes(limit)),
                 median_hand_over_ms(name, limit, false));
  }
  const Peer alone{"no budget", warm_ns(std::nullopt)};
  const double shared = warm_ns(name);
  print_figure("ns for a warm operation", shared, alone, at_most(1.05 * alone.value, shared));
  Ledger::remove(name);

  const fuzz::CrowdResult crowd = fuzz::run_crowd(8, 1000, 1);
  const double ms = std::chrono::duration<double, std::milli>(crowd.slowest_return).count();
  print_figure("ms for a share to return, worst of 1,000 kills", ms, {}, at_most(1000, ms));
  print_figure("  operations meanwhile, all within the limit", double(crowd.operations));

  // Last, because a child that is forked after it cannot use the driver.
  if (!load_null_gpu(options)) return;
  print_heading("On the null GPU, whose calls take almost no time");
  const double own_ms = median_hand_over_ms(name, 80 * GiB, true);
  print_figure("ms to take 70% of 80 GiB over", own_ms, {}, at_most(5, own_ms));
}

}  // namespace jitalloc::bench
