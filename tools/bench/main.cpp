#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "jitalloc/tools/bench/benchmarks.hpp"

namespace {

using namespace jitalloc::bench;

struct Benchmark {
  const char* name;
  const char* about;
  void (*run)(const Options&);
  bool takes_traces = false;
};

constexpr Benchmark kBenchmarks[] = {
#ifdef JITALLOC_HAS_CUDA
    {"pool", "Traces on the null GPU, beside PyTorch and RMM", run_pool, true},
    {"pool-gpu", "Traces on a real GPU, beside cudaMallocAsync and PyTorch", run_pool_on_gpu, true},
#endif
    {"budget", "Hand-overs between processes, and 1,000 kills among them", run_budget},
    {"copy", "Strided copies, beside PyTorch, NumPy and memcpy", run_copy},
    {"inspection", "What dumps, recording and replay cost", run_inspection},
    {"locks", "The lock hierarchy, beside chains of shared mutexes", run_locks},
    {"objects", "Access to tracked objects, and what eviction moves", run_objects},
    {"scale", "Time and bookkeeping, up to a million live blocks", run_scale},
    {"semaphore", "The semaphore, beside a mutex with a condition variable", run_semaphore},
};

}  // namespace

int main(int argc, char** argv) try {
  Options options{std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() /
                  "bench"};
  CLI::App app("Prints each figure beside its peer and its target.", "jitalloc-bench");
  app.require_subcommand(1);
  for (const Benchmark& benchmark : kBenchmarks) {
    CLI::App* const command = app.add_subcommand(benchmark.name, benchmark.about);
    command->callback([&] { benchmark.run(options); });
    if (!benchmark.takes_traces) continue;
    command->add_option("TRACE", options.traces, "RMM logs; the shipped one by default")
        ->check(CLI::ExistingFile);
  }
  app.get_subcommand("copy")
      ->add_option("SIZE", options.sizes, "From 1KiB to 1GiB by default")
      ->transform(CLI::AsSizeValue(false))
      ->check(CLI::Range(1024.0, 1e11));
  CLI11_PARSE(app, argc, argv);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "jitalloc-bench: %s\n", error.what());
  return 1;
}
