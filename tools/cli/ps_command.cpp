#include <fmt/core.h>

#include "jitalloc/tools/cli/commands.hpp"
#include "jitalloc/tools/cli/output.hpp"
#include "jitalloc/tools/inspector/tables.hpp"

namespace jitalloc::cli {
namespace {

nlohmann::ordered_json process_to_json(const inspector::Process& process) {
  if (!process.dump) return {{"pid", process.pid}, {"error", process.trouble}};
  auto devices = nlohmann::ordered_json::array();
  for (const PoolDump& pool : process.dump->devices) {
    devices.push_back({{"device", pool.device},
                       {"live_bytes", pool.live_bytes},
                       {"physical_bytes", pool.physical_bytes},
                       {"limit_bytes", pool.limit_bytes}});
  }
  return {{"pid", process.pid},
          {"rank", or_null(process.dump->rank)},
          {"command", process.dump->command},
          {"devices", devices}};
}

void list_processes(bool as_json) {
  const std::vector<inspector::Process> processes = inspector::dump_all_processes();
  if (as_json) {
    auto list = nlohmann::ordered_json::array();
    for (const inspector::Process& process : processes) list.push_back(process_to_json(process));
    return print_json(list);
  }
  inspector::Page page;
  if (processes.empty()) page.line("No process of yours is using jitalloc.");
  page.table(process_table(processes));
  fmt::print("{}", page.text());
}

}  // namespace

void add_ps_command(CLI::App& app) {
  CLI::App& command =
      add_command(app, "ps", "List your processes that use jitalloc", {"jitalloc ps"});
  const CLI::Option* const json = command.add_flag("--json")->description("Print JSON");
  command.callback([json] { list_processes(json->count() != 0); });
}

}  // namespace jitalloc::cli
