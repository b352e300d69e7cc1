#include <fmt/core.h>

#include "jitalloc/tools/cli/commands.hpp"
#include "jitalloc/tools/cli/output.hpp"
#include "jitalloc/tools/inspector/difference.hpp"
#include "jitalloc/tools/inspector/sources.hpp"

namespace jitalloc::cli {
namespace {

struct DiffOptions {
  std::string before;
  std::string after;
  std::size_t rows = 10;
  bool json = false;
};

nlohmann::ordered_json changes_to_json(const std::vector<inspector::Change>& changes,
                                       bool has_blocks) {
  auto list = nlohmann::ordered_json::array();
  for (const inspector::Change& change : changes) {
    list.push_back({{"name", change.name},
                    {"bytes", change.bytes()},
                    {"before_bytes", change.before_bytes},
                    {"after_bytes", change.after_bytes}});
    if (has_blocks) list.back()["blocks"] = change.blocks;
  }
  return list;
}

void show_difference(const DiffOptions& options) {
  const Dump before = inspector::load_dump(options.before);
  const Dump after = inspector::load_dump(options.after);
  const auto pools = inspector::compare(before, after);
  if (options.json) {
    auto devices = nlohmann::ordered_json::array();
    for (const auto& pool : pools) {
      devices.push_back(
          {{"device", pool.device}, {"categories", changes_to_json(pool.categories, false)}});
      for (const auto& [ranking, changes] : pool.holders)
        devices.back()[ranking.key] = changes_to_json(changes, true);
    }
    return print_json({{"seconds", after.unix_time - before.unix_time}, {"devices", devices}});
  }
  inspector::Page page;
  page.line("Before: " + inspector::title_of(before));
  page.line("After:  " + inspector::title_of(after));
  show(page, pools, options.rows);
  fmt::print("{}", page.text());
}

}  // namespace

void add_diff_command(CLI::App& app) {
  const auto options = std::make_shared<DiffOptions>();
  CLI::App& command =
      add_command(app, "diff", "Show what grew between two dumps",
                  {"jitalloc diff before.json after.json", "jitalloc diff before.json 4711"});
  command.add_option("BEFORE", options->before, "A saved dump")->required()->type_name("PID|FILE");
  command.add_option("AFTER", options->after, "A later one, or a process id")
      ->required()
      ->type_name("PID|FILE");
  command.add_flag("--json", options->json, "Print JSON");
  add_rows_option(command, options->rows);
  command.callback([options] { show_difference(*options); });
}

}  // namespace jitalloc::cli
