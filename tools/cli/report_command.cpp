#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/text.hpp"
#include "jitalloc/tools/cli/commands.hpp"
#include "jitalloc/tools/cli/output.hpp"
#include "jitalloc/tools/inspector/html.hpp"
#include "jitalloc/tools/inspector/sources.hpp"
#include "jitalloc/tools/replay/portrait.hpp"

namespace jitalloc::cli {
namespace {

struct ReportOptions {
  std::string source;
  std::string output;
  std::optional<unsigned> device;
};

std::string make_report(const ReportOptions& options) {
  if (inspector::pid_in(options.source))
    return inspector::report_on_dump(inspector::load_dump(options.source));
  trace::LineReader file(options.source);
  if (trim(file.beginning()).starts_with('{'))
    return inspector::report_on_dump(inspector::read_dump(file));
  trace::Reader reader(std::move(file), options.device);
  return inspector::report_on_trace(std::filesystem::path(options.source).filename(),
                                    replay::portray(reader));
}

void write_report(const ReportOptions& options) {
  const std::string output = !options.output.empty()      ? options.output
                             : isatty(STDOUT_FILENO) != 0 ? "jitalloc-report.html"
                                                          : "-";
  if (std::error_code missing; std::filesystem::equivalent(options.source, output, missing))
    throw InvalidArgument("the report would replace its own source");
  write_output(output, make_report(options));
  if (output != "-") fmt::print("Wrote {}\n", printable(output));
}

}  // namespace

void add_report_command(CLI::App& app) {
  const auto options = std::make_shared<ReportOptions>();
  CLI::App& command = add_command(
      app, "report", "Turn a dump or a trace into one HTML page",
      {"jitalloc report 4711 -o memory.html", "jitalloc report snapshot.pickle > memory.html"});
  command.add_option("SOURCE", options->source, "A process id, a saved dump, or a trace")
      ->required()
      ->type_name("PID|FILE");
  command
      .add_option("-o,--output", options->output,
                  "By default standard output, or on a terminal jitalloc-report.html")
      ->type_name("FILE");
  command.add_option("--device", options->device, "Of a PyTorch snapshot that has several");
  command.callback([options] { write_report(*options); });
}

}  // namespace jitalloc::cli
