// Replays one trace through one allocator, and prints its figures as JSON.
//
//   player LIBRARY PREFIX TRACE MODE CAPACITY THREADS
//
// LIBRARY exports PREFIX_alloc and PREFIX_free. On the null GPU, `check` verifies every block,
// `fit` does not, `busy` keeps the device behind the host, and `time` gives the best of several
// passes after a verified one. `real` runs on whichever driver is installed.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "jitalloc/tools/bench/null_gpu/null_gpu.hpp"
#include "jitalloc/tools/bench/player/player.hpp"
#include "jitalloc/tools/bench/timing.hpp"

namespace jitalloc::bench {
namespace {

constexpr int kPasses = 7;

nlohmann::json count_calls(const LoadedTrace& trace, Allocator allocator, const std::string& mode) {
  const std::uint64_t lag = mode == "busy" ? 1000 : 0;
  const auto tick = JITALLOC_NULL_GPU(null_cuda_tick);
  const auto counters = JITALLOC_NULL_GPU(null_cuda_counters);
  Player player(trace, allocator);
  Occupancy occupancy;
  NullCudaCounters halfway{};
  for (std::size_t i = 0; i < trace.recorded; ++i) {
    if (i == trace.recorded / 2) halfway = counters();
    tick(lag);
    mode == "fit" ? player.play(trace.events[i]) : player.play(trace.events[i], occupancy);
  }
  const NullCudaCounters end = counters();
  return {{"peak_live", trace.peak_live},
          {"peak_physical", end.peak_physical_bytes},
          {"mapping_calls", end.mapping_calls},
          {"late_mapping_calls", end.mapping_calls - halfway.mapping_calls},
          {"blocking_calls", end.blocking_calls}};
}

// Each thread replays the whole trace, on streams of its own.
nlohmann::json time_passes(const LoadedTrace& trace, Allocator allocator, int threads) {
  std::vector<std::unique_ptr<Player>> players(static_cast<std::size_t>(threads));
  Occupancy occupancy;
  const double best = best_round_ns(threads, kPasses, [&](std::size_t thread, int pass) {
    if (pass == 0) players[thread] = std::make_unique<Player>(trace, allocator);
    Player& player = *players[thread];
    for (const trace::Event& event : trace.events)
      pass == 0 ? player.play(event, occupancy) : player.play(event);
  });
  return {{"ns_per_event", best / static_cast<double>(trace.events.size()) / threads}};
}

nlohmann::json time_on_real_gpu(const LoadedTrace& trace, const char* library, const char* prefix) {
  const rig::Context context;
  const auto free_bytes = [] {
    std::size_t free = 0;
    std::size_t total = 0;
    rig::check(cuMemGetInfo(&free, &total), "cuMemGetInfo");
    return free;
  };
  Player player(trace, Allocator(library, prefix));
  const std::size_t free_at_first = free_bytes();
  const auto pass = [&] {
    for (const trace::Event& event : trace.events) player.play(event);
  };
  const double first = nanoseconds_for(pass);
  // No contender gives memory back this soon, so what it holds now is its peak.
  const std::size_t physical = free_at_first - free_bytes();
  double best = first;
  for (int round = 0; round < kPasses; ++round) best = std::min(best, nanoseconds_for(pass));
  return {{"peak_live", trace.peak_live},
          {"peak_physical", physical},
          {"first_pass_ms", first / 1e6},
          {"ns_per_event", best / static_cast<double>(trace.events.size())}};
}

nlohmann::json play(char** words) try {
  const LoadedTrace trace(words[3]);
  const std::string mode = words[4];
  if (mode == "real") return time_on_real_gpu(trace, words[1], words[2]);
  JITALLOC_NULL_GPU(null_cuda_set_capacity)(std::stoull(words[5]));
  const Allocator allocator(words[1], words[2]);
  return mode == "time" ? time_passes(trace, allocator, std::stoi(words[6]))
                        : count_calls(trace, allocator, mode);
} catch (const std::bad_alloc&) {
  return nlohmann::json::object();
}

}  // namespace
}  // namespace jitalloc::bench

int main(int argc, char** argv) try {
  if (argc != 7)
    throw std::invalid_argument("usage: player LIBRARY PREFIX TRACE MODE CAPACITY THREADS");
  fmt::print("{}\n", jitalloc::bench::play(argv).dump());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "player: %s\n", error.what());
  return 1;
}
