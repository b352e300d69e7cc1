#include "jitalloc/tools/replay/fit.hpp"

#include <map>

#include "jitalloc/config/error.hpp"
#include "jitalloc/tools/replay/replayer.hpp"

namespace jitalloc::replay {
namespace {

constexpr std::size_t kStep = 2 * MiB;  // the smallest page
// Page sizes follow the limit, so a limit can pass where a higher one fails. Bisection finds one
// that passes, and those below it are then tried in turn, for about this many events in all.
constexpr std::size_t kEventsForScan = 100'000'000;
constexpr std::size_t kEventsForSetUp = 50'000;  // as long as a run's own start and end take

class Trials {
 public:
  Trials(const Spool& trace, const std::function<void(std::size_t)>& on_try)
      : trace_(trace), on_try_(on_try) {}

  const std::optional<Statistics>& run(std::size_t limit) {
    const auto [trial, is_new] = results_.try_emplace(limit);
    if (!is_new) return trial->second;
    if (limit > kLargestSize) throw InvalidArgument("the trace needs more than 16 TiB");
    on_try_(limit);
    Replayer replayer(limit);
    try {
      trace_.play(trace_.events,
                  [&](const trace::Event& event) { replayer.play(event, {.will_retry = true}); });
      trial->second = replayer.pool.statistics();
    } catch (const OutOfMemory&) {
      // That is its result.
    }
    return trial->second;
  }

 private:
  const Spool& trace_;
  const std::function<void(std::size_t)>& on_try_;
  std::map<std::size_t, std::optional<Statistics>> results_;
};

}  // namespace

Fit find_fit(const Spool& trace, const std::function<void(std::size_t limit)>& on_try) {
  Trials trials(trace, on_try);
  const std::size_t least = round_up(trace.peak_live_bytes, kStep);
  std::size_t low = least;  // the limit below it fails
  std::size_t high = least;
  for (std::size_t stride = round_up(least / 1024 + 1, kStep); !trials.run(high); stride *= 2) {
    low = high + kStep;
    high += stride;
  }
  while (low < high) {
    const std::size_t middle = round_down((low + high) / 2, kStep);
    if (trials.run(middle)) {
      high = middle;
    } else {
      low = middle + kStep;
    }
  }
  const std::size_t reach = least + kEventsForScan / (trace.events + kEventsForSetUp) * kStep;
  for (std::size_t limit = least; limit < std::min(high, reach); limit += kStep) {
    if (const auto& passed = trials.run(limit)) return {*passed};
  }
  return {*trials.run(high), high <= reach};
}

}  // namespace jitalloc::replay
