#include <limits>
#include <utility>

#include "jitalloc/config/text.hpp"
#include "jitalloc/config/units.hpp"
#include "jitalloc/tools/bench/benchmarks.hpp"
#include "jitalloc/tools/bench/contender.hpp"
#include "jitalloc/tools/bench/scoreboard.hpp"

namespace jitalloc::bench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kRoomy = TiB;
constexpr std::size_t kPage = 2 * MiB;
constexpr double kFails = std::numeric_limits<double>::infinity();

double percent_above(double value, double base) { return 100 * (value / base - 1); }
double waste(const Figures& run) {
  return run.empty() ? kFails : percent_above(run.at("peak_physical"), run.at("peak_live"));
}
double or_fails(const Figures& run, const char* figure) {
  return run.empty() ? kFails : run.at(figure);
}

// The smallest device that finishes the trace, in a verified run.
std::size_t smallest_device(const Contender& who, const fs::path& trace, const Figures& roomy) {
  const auto finishes = [&](const char* mode, std::size_t pages) {
    return !who.play(trace, mode, pages * kPage).empty();
  };
  std::size_t fails = less_or_zero(static_cast<std::size_t>(roomy.at("peak_live")) / kPage, 1);
  std::size_t fits = static_cast<std::size_t>(roomy.at("peak_physical")) / kPage + 1;
  while (!finishes("fit", fits)) fails = std::exchange(fits, fits + 2 * (fits - fails));
  while (fits - fails > std::max<std::size_t>(1, fits / 4000)) {
    const std::size_t middle = (fails + fits) / 2;
    (finishes("fit", middle) ? fits : fails) = middle;
  }
  while (!finishes("check", fits)) ++fits;
  return fits * kPage;
}

Figures measure_on_null_gpu(const Contender& who, const fs::path& trace) {
  const Figures roomy = who.play(trace, "check", kRoomy);
  const Figures busy = who.play(trace, "busy", kRoomy);
  Figures figures{
      {"ns per operation", or_fails(who.play(trace, "time", kRoomy), "ns_per_event")},
      {"ns per operation, 2 threads", or_fails(who.play(trace, "time", kRoomy, 2), "ns_per_event")},
      {"waste %", waste(roomy)},
      {"busy: waste %", waste(busy)},
      {"busy: blocking calls", or_fails(busy, "blocking_calls")},
      {"mapping calls", or_fails(roomy, "mapping_calls")},
      {"late mapping calls", or_fails(roomy, "late_mapping_calls")}};
  if (!who.survives_pressure) return figures;
  const double live = roomy.at("peak_live");
  const Figures tight = who.play(trace, "check", static_cast<std::size_t>(1.05 * live));
  figures["headroom %"] =
      percent_above(static_cast<double>(smallest_device(who, trace, roomy)), live);
  figures["tight: mapping calls"] = or_fails(tight, "mapping_calls");
  figures["tight: blocking calls"] = or_fails(tight, "blocking_calls");
  return figures;
}

Figures measure_on_real_gpu(const Contender& who, const fs::path& trace) {
  const Figures run = who.play(trace, "real", 0);
  return {{"ns per operation", or_fails(run, "ns_per_event")},
          {"first pass, ms", or_fails(run, "first_pass_ms")},
          {"waste %", waste(run)}};
}

class Contest {
 public:
  Contest(const Options& options, Gpu gpu) {
    const std::vector<Contender> contenders = find_contenders(options.folder, gpu);
    const std::vector shipped{options.folder / "train_fixed.csv.gz"};
    for (const fs::path& trace : options.traces.empty() ? shipped : options.traces) {
      traces_.push_back(quote(trace.stem().stem().string()));
      for (const Contender& who : contenders) {
        const Figures figures =
            (gpu == Gpu::null ? measure_on_null_gpu : measure_on_real_gpu)(who, trace);
        for (const auto& [figure, value] : figures) boards_[figure].add(who.name, value);
      }
    }
    for (const auto& [figure, board] : boards_) board.print(figure, traces_);
  }

  // Beside the best peer, or the one that is named.
  void compare(const std::string& figure, Scoreboard::Summary summary, double times,
               const char* name = nullptr) const {
    const Scoreboard& board = boards_.at(figure);
    const auto peer = name != nullptr ? board.peer(name, summary) : board.best_peer(summary);
    print_figure(title(figure, summary), board.ours(summary), peer,
                 times_better(times, board.ours(summary), peer));
  }

  void compare_each(const std::string& figure, double times) const {
    const Scoreboard& board = boards_.at(figure);
    for (std::size_t i = 0; i < traces_.size(); ++i) {
      const auto peer =
          board.best_peer([i](const std::vector<double>& values) { return values[i]; });
      print_figure("  " + traces_[i], board.ours_on(i), peer,
                   times_better(times, board.ours_on(i), peer));
    }
  }

  void bound_worst(const std::string& figure, double most) const {
    const Scoreboard& board = boards_.at(figure);
    const double ours = board.ours(Scoreboard::worst);
    print_figure(title(figure, Scoreboard::worst), ours, board.best_peer(Scoreboard::worst),
                 at_most(most, ours));
  }

  [[nodiscard]] double our_median(const std::string& figure) const {
    return boards_.at(figure).ours(median);
  }

 private:
  static std::string title(const std::string& figure, Scoreboard::Summary summary) {
    return figure + (summary == median ? ", median" : ", worst");
  }

  std::vector<std::string> traces_;
  std::map<std::string, Scoreboard> boards_;
};

}  // namespace

void run_pool(const Options& options) {
  const Contest contest(options, Gpu::null);
  print_heading("On the null GPU");
  contest.compare("ns per operation", median, 3);
  contest.compare_each("ns per operation", 2);
  contest.compare("ns per operation, 2 threads", median, 10);
  const double together = contest.our_median("ns per operation, 2 threads");
  const Peer alone{"itself, 1 thread", contest.our_median("ns per operation")};
  print_figure("  the same", together, alone, times_better(1.5, together, alone));
  contest.compare("waste %", median, 3);
  contest.bound_worst("waste %", 4);
  contest.compare("busy: waste %", Scoreboard::worst, 1);
  contest.bound_worst("busy: blocking calls", 0);
  contest.compare("headroom %", median, 2);
  contest.bound_worst("headroom %", 2);
  contest.compare("mapping calls", median, 1, "torch-expandable");
  contest.compare("tight: mapping calls", median, 0.5, "torch-expandable");
  contest.bound_worst("tight: blocking calls", 0);
}

void run_pool_on_gpu(const Options& options) {
  const Contest contest(options, Gpu::real);
  print_heading("On the installed driver");
  contest.compare("ns per operation", median, 2);
  contest.compare("waste %", median, 2);
}

}  // namespace jitalloc::bench
