#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tools/bench/benchmarks.hpp"
#include "jitalloc/tools/bench/report.hpp"
#include "jitalloc/tools/bench/shell.hpp"
#include "jitalloc/tools/bench/timing.hpp"

namespace jitalloc::bench {
namespace {

// Live blocks of many sizes and a few tags, which are replaced at random.
class Crowd {
 public:
  Crowd(Pool& pool, std::size_t blocks) : pool_(pool), blocks_(blocks) {
    for (Allocation& block : blocks_) block = another();
  }

  // Two operations.
  void replace_one() { blocks_[random_() % blocks_.size()] = another(); }

 private:
  Allocation another() {
    const TagScope tag(tags_.at(random_() % tags_.size()));
    return {pool_, 1 + random_() % 8192, nullptr};
  }

  Pool& pool_;
  std::minstd_rand random_;
  std::array<TagId, 4> tags_{tag_named("a"), tag_named("b"), tag_named("c"), kUntagged};
  std::vector<Allocation> blocks_;
};

std::string command(const Options& options, const std::string& words) {
  return output_of(shell_word(options.folder / "../bin/jitalloc") + " " + words);
}

std::string dump_self(const Options& options) {
  return command(options, fmt::format("dump {} --json", getpid()));
}

void time_large_dumps(const Options& options) {
  for (const std::size_t blocks : {100'000, 1'000'000}) {
    const Crowd crowd(pool(0), blocks);
    std::vector<double> times(5);
    for (double& time : times) time = nanoseconds_for([&] { dump_self(options); }) / 1e6;
    print_figure(fmt::format("ms for jitalloc dump, {} blocks", blocks), median(times), {},
                 at_most(1000, median(times)));
  }
  pool(0).trim();
}

double replacements_in_a_while(Crowd& crowd) {
  double done = 0;
  for (const Deadline end = time_now() + std::chrono::milliseconds(500); time_now() < end;
       done += 1000) {
    for (int i = 0; i < 1000; ++i) crowd.replace_one();
  }
  return done;
}

void time_watched_target(const Options& options) {
  Crowd crowd(pool(0), 10'000);
  std::vector<double> slowdowns;
  std::vector<std::string> dumps;
  for (int round = 0; round < 21; ++round) {
    const double alone = replacements_in_a_while(crowd);
    const std::jthread watcher([&] {
      const Deadline start = time_now();
      for (int dump = 0; dump < 5; ++dump) {
        std::this_thread::sleep_until(start + dump * std::chrono::milliseconds(100));
        dumps.push_back(dump_self(options));
      }
    });
    slowdowns.push_back(100 * (alone / replacements_in_a_while(crowd) - 1));
  }
  for (const std::string& text : dumps) parse_dump(text).devices.at(0).validate();
  print_figure("% slower under 10 dumps a second", median(slowdowns), {},
               at_most(5, median(slowdowns)));
}

// It leaves a trace of this many replacements, and answers with the ns for each operation.
double time_churn(const std::optional<std::string>& trace, int replacements) {
  Pool memory(make_host_device(0), {.record = trace});
  Crowd crowd(memory, 1000);
  return nanoseconds_for([&] {
           for (int i = 0; i < replacements; ++i) crowd.replace_one();
         }) /
         2 / replacements;
}

void time_recording_and_replay(const Options& options) {
  const std::string trace = options.folder / "recorded.csv";
  std::vector<double> added(9);
  for (double& ns : added) ns = time_churn(trace, 1'000'000) - time_churn({}, 1'000'000);
  print_figure("ns that recording adds to an operation", median(added), {},
               at_most(30, median(added)));
  for (const int replacements : {1'000'000, 10'000'000}) {
    time_churn(trace, replacements);
    const double ns = nanoseconds_for([&] { command(options, "replay " + shell_word(trace)); }) /
                      2 / replacements;
    print_figure(fmt::format("ns to replay each of {} events", 2 * replacements), ns, {},
                 at_most(500, ns));
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    print_figure("  its peak resident MiB", double(usage.ru_maxrss) / 1024);
  }
  std::filesystem::remove(trace);
}

}  // namespace

void run_inspection(const Options& options) {
  configure({.backend = Backend::host, .limit = 64 * GiB});
  print_heading("Recording, replay and dumps, on the host device");
  time_recording_and_replay(options);
  time_watched_target(options);
  time_large_dumps(options);
}

}  // namespace jitalloc::bench
