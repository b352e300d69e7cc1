// The harness behind `jitalloc fuzz`, which starts it on the right driver with its options.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <numeric>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/log.hpp"
#include "jitalloc/locking/hierarchy.hpp"
#include "jitalloc/locking/scheduler.hpp"
#include "jitalloc/tools/cli/progress.hpp"
#include "jitalloc/tools/fuzz/board.hpp"
#include "jitalloc/tools/fuzz/generate.hpp"
#include "jitalloc/tools/fuzz/isolate.hpp"
#include "jitalloc/tools/fuzz/operations.hpp"
#include "jitalloc/tools/fuzz/run.hpp"
#include "jitalloc/tools/fuzz/shrink.hpp"

namespace jitalloc::fuzz {

JITALLOC_FUZZ_OPTIONS_AS_JSON

namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

std::uint64_t operations_applied() {
  return std::accumulate(board().applied.begin(), board().applied.end(), std::uint64_t{0});
}

void run_with_faults(Program program, Exposure exposure, Deadline deadline) {
  const auto sweep = [&](std::uint64_t Setup::*fault, std::uint64_t count, std::uint64_t stride) {
    for (program.setup.*fault = 1; program.setup.*fault <= count && Clock::now() < deadline;
         program.setup.*fault += stride)
      run(program);
    program.setup.*fault = 0;
  };
  sweep(&Setup::fail_call, exposure.calls, 1);
  sweep(&Setup::fail_allocation, exposure.allocations, 1);
  sweep(&Setup::poison_call, exposure.calls, 7);
}

class Campaign {
 public:
  explicit Campaign(const Options& options) : options_(options) { board().seed = options.seed; }

  std::optional<std::string> run_to_end() {
    cli::Progress progress;
    while (has_more()) {
      if (auto finding = isolate({}, [this] { run_batch(); })) return finding;
      const double share = options_.programs != 0
                               ? static_cast<double>(board().seed - options_.seed) /
                                     static_cast<double>(options_.programs)
                               : seconds() / options_.seconds;
      progress.show(share, fmt::format("{} operations", operations_applied()));
    }
    return std::nullopt;
  }

  void summarise() const {
    const Board& counts = board();
    fmt::print(
        "no finding in {} operations on the {} device, from {} seeds starting at {}, in {:.0f} s\n",
        operations_applied(), options_.device, counts.seed - options_.seed, options_.seed,
        seconds());
    const auto row = [](std::string_view name, std::uint64_t count) {
      if (count != 0) fmt::print("  {:<20} {:>12}\n", name, count);
    };
    for (std::size_t i = 0; i < operations().size(); ++i)
      row(operations()[i].name, counts.applied.at(i));
    row("programs run", counts.programs);
    row("faults injected", counts.faults);
    row("refusals", counts.refusals);
    row("spills", counts.spills);
    row("told to retry", counts.retries);
    row("thread switches", counts.switches);
    if (options_.deterministic) fmt::print("digest {:016x}\n", counts.digest.load());
  }

 private:
  [[nodiscard]] double seconds() const { return Seconds(Clock::now() - start_).count(); }

  [[nodiscard]] bool has_more() const {
    return Clock::now() < deadline_ &&
           (options_.programs == 0 || board().seed - options_.seed < options_.programs);
  }

  // A program repeats exactly only in a fresh process. A real driver is slow to start.
  void run_batch() const {
    const Deadline end = Clock::now() + (options_.deterministic     ? 0ms
                                         : options_.device == "gpu" ? 5s
                                                                    : 500ms);
    do {
      const auto [program, sweeps_faults] = generate(board().seed, options_);
      const Exposure exposure = run(program);
      if (sweeps_faults) run_with_faults(program, exposure, deadline_);
      ++board().seed;
      if (program.setup.service != 0) return;  // that thread lingers, and cannot be scheduled
    } while (Clock::now() < end && has_more());
  }

  const Options& options_;
  Deadline start_ = Clock::now();
  Deadline deadline_ =
      start_ + std::chrono::duration_cast<Clock::duration>(Seconds(options_.seconds));
};

int fuzz(const Options& options) {
  check_features(options);
  Campaign campaign(options);
  const auto finding = campaign.run_to_end();
  if (!finding) {
    campaign.summarise();
    return 0;
  }
  const std::uint64_t seed = board().seed;
  fmt::print("seed {} found {}\n", seed, *finding);
  std::fflush(stdout);
  Program program = generate(seed, options).program;
  program.setup = board().setup;
  const Failure failure = shrink({program, *finding});
  const std::string text =
      fmt::format("# {}\n{}", failure.finding.substr(0, failure.finding.find('\n')),
                  failure.program.to_string());
  fmt::print("\n{}\n", text);
  const std::string path = fmt::format("jitalloc-fuzz-{}.txt", seed);
  if (std::ofstream(path) << text << std::flush)
    fmt::print("run it again with: jitalloc fuzz --replay {}\n", path);
  return 1;
}

int replay(const Options& options) {
  std::ifstream file(options.replay);
  const Program program = Program::parse(std::string(std::istreambuf_iterator<char>(file), {}));
  if (isolate({}, [&] { run(program); })) return 1;
  fmt::print("no finding in {} operations\n", operations_applied());
  return 0;
}

}  // namespace
}  // namespace jitalloc::fuzz

// A report must end the program that caused it, or its seed is lost. Children are many, and brief.
extern "C" const char* __tsan_default_options() {  // NOLINT(bugprone-reserved-identifier)
  return "halt_on_error=1 atexit_sleep_ms=0";
}

int main(int argc, char** argv) try {
  if (argc != 2) throw jitalloc::InvalidArgument("start this through `jitalloc fuzz`");
  const jitalloc::fuzz::Options options = nlohmann::json::parse(argv[1]);
  // A process's first one registers with the kernel, which is slow once there are threads.
  const jitalloc::LockHierarchy inherited_by_children;
  jitalloc::set_log_level(jitalloc::LogLevel::off);
  return options.replay.empty() ? jitalloc::fuzz::fuzz(options) : jitalloc::fuzz::replay(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "jitalloc: %s\n", error.what());
  return 2;
}
