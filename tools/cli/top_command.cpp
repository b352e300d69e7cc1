#include <fmt/core.h>
#include <unistd.h>

#include <thread>

#include "jitalloc/tools/cli/commands.hpp"
#include "jitalloc/tools/cli/screen.hpp"
#include "jitalloc/tools/inspector/summary.hpp"

namespace jitalloc::cli {
namespace {

struct TopOptions {
  std::optional<int> pid;
  double interval = 1;
  std::optional<unsigned> count;
};

std::size_t bytes_held(const inspector::Process& process) {
  std::size_t bytes = 0;
  for (std::size_t i = 0; process.dump && i < process.dump->devices.size(); ++i)
    bytes += process.dump->devices[i].physical_bytes;
  return bytes;
}

std::string top_frame(const TopOptions& options, bool can_quit) {
  std::vector<inspector::Process> processes =
      options.pid ? std::vector{inspector::Process{*options.pid,
                                                   parse_dump(inspector::fetch_dump(*options.pid))}}
                  : inspector::dump_all_processes();
  std::ranges::stable_sort(processes, std::greater{}, bytes_held);
  inspector::Page page;
  page.heading(can_quit ? "jitalloc top; q quits" : "jitalloc top");
  if (processes.empty()) page.line("No process of yours is using jitalloc.");
  page.table(process_table(processes));
  for (const inspector::Process& process : processes) {
    if (process.dump) summarise_briefly(page, *process.dump);
  }
  return page.text();
}

void watch(const TopOptions& options) {
  const std::chrono::milliseconds interval(static_cast<long>(options.interval * 1000));
  if (!options.count && isatty(STDOUT_FILENO) != 0) {
    Screen screen;
    do {
      Screen::draw(top_frame(options, true));
    } while (screen.wait(interval));
    return;
  }
  for (unsigned frame = 0; frame < options.count.value_or(1); ++frame) {
    if (frame != 0) std::this_thread::sleep_for(interval);
    fmt::print("{}{}", frame != 0 ? "\n" : "", top_frame(options, false));
    std::fflush(stdout);
  }
}

}  // namespace

void add_top_command(CLI::App& app) {
  const auto options = std::make_shared<TopOptions>();
  CLI::App& command =
      add_command(app, "top", "Watch your processes' memory",
                  {"jitalloc top", "jitalloc top 4711 --interval 10 --count 60 > memory.log"});
  command.add_option("PID", options->pid, "All your processes by default");
  command.add_option("-d,--interval", options->interval, "Seconds between views")
      ->capture_default_str()
      ->check(CLI::Range(0.05, 86400.0));
  command.add_option("-n,--count", options->count,
                     "Print this many views in turn; 1 if the output is no terminal");
  command.callback([options] { watch(*options); });
}

}  // namespace jitalloc::cli
