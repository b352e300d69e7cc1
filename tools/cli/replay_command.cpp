#include <fmt/core.h>

#include "jitalloc/config/configuration.hpp"
#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tools/cli/commands.hpp"
#include "jitalloc/tools/cli/output.hpp"
#include "jitalloc/tools/cli/progress.hpp"
#include "jitalloc/tools/replay/fit.hpp"
#include "jitalloc/tools/replay/replayer.hpp"

namespace jitalloc::cli {
namespace {

struct ReplayOptions {
  std::string trace;
  std::optional<std::string> limit;
  std::optional<unsigned> device;
  bool fit = false;
  bool json = false;
};

struct Outcome {
  std::size_t events = 0;
  std::optional<std::size_t> limit;
  Statistics pool;
  std::optional<bool> is_smallest;  // after a search
};

std::optional<std::size_t> limit_in_bytes(const ReplayOptions& options, const Settings& settings) {
  if (!options.limit && settings.limit == Settings().limit) return std::nullopt;
  Size limit = settings.limit;
  try {
    if (options.limit) limit = parse_size(*options.limit);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("--limit: {}", error.what()));
  }
  return limit.of(limit.is_share() ? hardware().open(0)->info().capacity : 0);
}

Outcome play_once(trace::Reader& reader, std::optional<std::size_t> limit) {
  constexpr std::size_t kEventsBetweenLooks = 4096;
  Progress progress;
  replay::Replayer replayer(limit);
  std::size_t events = 0;
  while (const auto event = reader.next()) {
    try {
      replayer.play(*event);
    } catch (const OutOfMemory& error) {
      throw Error(error.code(), fmt::format("{}: {}", reader.position(), error.what()));
    }
    if (++events % kEventsBetweenLooks == 0)
      progress.show(reader.share_read(), fmt::format("{} events", events));
  }
  return {events, limit, replayer.pool.statistics()};
}

Outcome search_for_fit(trace::Reader& reader) {
  Progress progress;
  const replay::Spool trace(reader);
  const replay::Fit fit = find_fit(trace, [&](std::size_t limit) {
    progress.show({}, fmt::format("trying {}MiB", limit / MiB));
  });
  return {trace.events, fit.pool.limit_bytes, fit.pool, fit.is_smallest};
}

void print_outcome_as_json(const Outcome& outcome) {
  const auto& [events, limit, pool, is_smallest] = outcome;
  nlohmann::ordered_json report{{"events", events},
                                {"peak_live_bytes", pool.peak_live_bytes},
                                {"peak_physical_bytes", pool.peak_physical_bytes},
                                {"limit_bytes", or_null(limit)},
                                {"pages_created", pool.pages.created},
                                {"pages_moved", pool.pages.moved},
                                {"pages_released", pool.pages.released}};
  if (is_smallest) report["every_lower_limit_fails"] = *is_smallest;
  print_json(report);
}

void print_outcome(const Outcome& outcome) {
  const auto& [events, limit, pool, is_smallest] = outcome;
  const auto above_peak = [live = double(pool.peak_live_bytes)](std::size_t bytes) {
    return live == 0 ? ""
                     : fmt::format(" ({:.2f}% above peak live)", 100 * (double(bytes) / live - 1));
  };
  fmt::print("events         {}\n", events);
  if (is_smallest) {
    fmt::print("smallest limit {}MiB{}{}\n", *limit / MiB, above_peak(*limit),
               *is_smallest ? "" : "; 2MiB less fails, but not every lower one was tried");
  } else {
    fmt::print("limit          {}\n", limit ? format_bytes(*limit) : "none");
  }
  fmt::print("peak live      {}\n", format_bytes(pool.peak_live_bytes));
  fmt::print("peak physical  {}{}\n", format_bytes(pool.peak_physical_bytes),
             above_peak(pool.peak_physical_bytes));
  fmt::print("pages          {} created, {} moved, {} released\n", pool.pages.created,
             pool.pages.moved, pool.pages.released);
}

void run_replay(const ReplayOptions& options) {
  const Settings settings = Configuration::load(process_environment()).settings();
  set_log_level(settings.log_level);
  const auto limit = limit_in_bytes(options, settings);
  trace::Reader reader(options.trace, options.device);
  const Outcome outcome = options.fit ? search_for_fit(reader) : play_once(reader, limit);
  (options.json ? print_outcome_as_json : print_outcome)(outcome);
}

}  // namespace

void add_replay_command(CLI::App& app) {
  const auto options = std::make_shared<ReplayOptions>();
  CLI::App& command =
      add_command(app, "replay", "Run an allocation trace through the pool; it needs no GPU",
                  {"JITALLOC_RECORD=trace.csv ./train && jitalloc replay trace.csv --limit 24GiB",
                   "jitalloc replay snapshot.pickle --fit"});
  command
      .add_option(
          "TRACE", options->trace,
          "RMM's CSV log or a PyTorch memory snapshot, plain or gzipped; - is standard input")
      ->required();
  CLI::Option* const limit =
      command
          .add_option("--limit", options->limit,
                      "The most that the pool may hold, such as 24GiB, or 80% of device 0")
          ->type_name("SIZE");
  command.add_flag("--fit", options->fit, "Find the smallest limit that passes")->excludes(limit);
  command.add_option("--device", options->device, "Of a PyTorch snapshot that has several");
  command.add_flag("--json", options->json, "Print JSON");
  command.callback([options] { run_replay(*options); });
}

}  // namespace jitalloc::cli
