#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "jitalloc/config/configuration.hpp"
#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tools/cli/commands.hpp"
#include "jitalloc/tools/cli/progress.hpp"
#include "jitalloc/tools/trace/trace.hpp"

namespace jitalloc::cli {
namespace {

// What a replay without a limit may use. No page is touched, so none costs memory.
constexpr std::size_t kRoomyDevice = 1 * TiB;

struct ReplayOptions {
  std::string trace;
  std::optional<std::string> limit;
  bool json = false;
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

std::size_t play(trace::Reader& reader, Pool& pool) {
  constexpr std::size_t kEventsBetweenLooks = 4096;
  Progress progress;
  std::vector<void*> blocks;
  std::size_t events = 0;
  while (const auto event = reader.next()) {
    // The handles below this one are the default streams'.
    auto* const stream = reinterpret_cast<Stream>(kPerThreadStreamHandle + 1 + event->stream);
    if (event->slot == blocks.size()) blocks.emplace_back();
    try {
      if (event->allocates) {
        blocks[event->slot] = pool.allocate(event->bytes, stream);
      } else {
        pool.deallocate(blocks[event->slot], event->bytes, stream);
      }
    } catch (const OutOfMemory& error) {
      throw Error(error.code(), fmt::format("{}: {}", reader.lines().position(), error.what()));
    }
    if (++events % kEventsBetweenLooks == 0) {
      progress.show(reader.lines().share_read(), fmt::format("{} events", events));
    }
  }
  return events;
}

void print_json(std::size_t events, std::optional<std::size_t> limit, const Statistics& pool) {
  const nlohmann::ordered_json report{
      {"events", events},
      {"peak_live_bytes", pool.peak_live_bytes},
      {"peak_physical_bytes", pool.peak_physical_bytes},
      {"limit_bytes", limit ? nlohmann::ordered_json(*limit) : nlohmann::ordered_json()},
      {"pages_created", pool.pages.created},
      {"pages_moved", pool.pages.moved},
      {"pages_released", pool.pages.released}};
  fmt::print("{}\n", report.dump(2));
}

void print_text(std::size_t events, std::optional<std::size_t> limit, const Statistics& pool) {
  const auto live = static_cast<double>(pool.peak_live_bytes);
  const double waste = 100 * (static_cast<double>(pool.peak_physical_bytes) / live - 1);
  fmt::print("events         {}\n", events);
  fmt::print("limit          {}\n", limit ? format_bytes(*limit) : "none");
  fmt::print("peak live      {}\n", format_bytes(pool.peak_live_bytes));
  fmt::print("peak physical  {}{}\n", format_bytes(pool.peak_physical_bytes),
             live == 0 ? "" : fmt::format(" ({:.2f}% above peak live)", waste));
  fmt::print("pages          {} created, {} moved, {} released\n", pool.pages.created,
             pool.pages.moved, pool.pages.released);
}

void replay(const ReplayOptions& options) {
  const Settings settings = Configuration::load(process_environment()).settings();
  set_log_level(settings.log_level);
  const auto limit = limit_in_bytes(options, settings);
  trace::Reader reader(options.trace);
  // With no service thread, the result depends on the trace alone and not on the time it takes.
  Pool pool(make_host_device(0, limit.value_or(kRoomyDevice)), {}, Upkeep::caller);
  const std::size_t events = play(reader, pool);
  (options.json ? print_json : print_text)(events, limit, pool.statistics());
}

}  // namespace

void add_replay_command(CLI::App& app) {
  const auto options = std::make_shared<ReplayOptions>();
  CLI::App* const command =
      app.add_subcommand("replay", "Run an allocation trace through the pool; it needs no GPU");
  command
      ->add_option("TRACE", options->trace, "RMM's CSV log, plain or gzipped; - is standard input")
      ->required();
  command
      ->add_option_function<std::string>(
          "--limit", [options](const std::string& text) { options->limit = text; },
          "The most that the pool may hold, such as 24GiB, or 80% of device 0")
      ->type_name("SIZE");
  command->add_flag("--json", options->json, "Print JSON");
  command->callback([options] { replay(*options); });
}

}  // namespace jitalloc::cli
