#include <set>

#include "jitalloc/config/error.hpp"
#include "jitalloc/tools/cli/commands.hpp"
#include "jitalloc/tools/cli/output.hpp"
#include "jitalloc/tools/inspector/metrics.hpp"
#include "jitalloc/tools/inspector/sources.hpp"

namespace jitalloc::cli {
namespace {

struct MetricsOptions {
  std::vector<std::string> sources;
  std::string output = "-";
};

std::vector<inspector::Process> gather_processes(const std::vector<std::string>& sources) {
  if (sources.empty()) return inspector::dump_all_processes();
  std::vector<inspector::Process> processes;
  std::set<std::tuple<std::string, int, std::optional<int>>> seen;
  for (const std::string& source : sources) {
    Dump dump = inspector::load_dump(source);
    const int pid = dump.pid;
    if (!seen.emplace(dump.host, pid, dump.rank).second)
      throw InvalidArgument("process " + std::to_string(pid) + " is given twice");
    processes.push_back({pid, std::move(dump)});
  }
  return processes;
}

}  // namespace

void add_metrics_command(CLI::App& app) {
  const auto options = std::make_shared<MetricsOptions>();
  CLI::App& command = add_command(
      app, "metrics", "Print the figures in Prometheus's text format",
      {"jitalloc metrics 4711", "jitalloc metrics -o /var/lib/node_exporter/jitalloc.prom"});
  command.add_option("SOURCE", options->sources, "All your processes by default")
      ->type_name("PID|FILE");
  command.add_option("-o,--output", options->output, "Replace this file in one step")
      ->type_name("FILE");
  command.callback(
      [options] { write_output(options->output, to_metrics(gather_processes(options->sources))); });
}

}  // namespace jitalloc::cli
