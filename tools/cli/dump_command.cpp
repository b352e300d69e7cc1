#include <fmt/core.h>

#include "jitalloc/tools/cli/commands.hpp"
#include "jitalloc/tools/cli/output.hpp"
#include "jitalloc/tools/inspector/sources.hpp"
#include "jitalloc/tools/inspector/summary.hpp"

namespace jitalloc::cli {
namespace {

struct DumpOptions {
  std::string source;
  std::string output;
  std::size_t rows = 8;
  bool json = false;
};

void show_dump(const DumpOptions& options) {
  const Dump dump = inspector::load_dump(options.source);
  if (options.json || !options.output.empty())
    return write_output(options.output.empty() ? "-" : options.output, to_json(dump),
                        Readers::owner);
  inspector::Page page;
  summarise(page, dump, options.rows);
  fmt::print("{}", page.text());
}

}  // namespace

void add_dump_command(CLI::App& app) {
  const auto options = std::make_shared<DumpOptions>();
  CLI::App& command = add_command(app, "dump", "Show who holds a process's memory",
                                  {"jitalloc dump 4711", "jitalloc dump 4711 -o before.json",
                                   "jitalloc dump before.json --rows 30"});
  command.add_option("SOURCE", options->source, "A process id, or a saved dump")
      ->required()
      ->type_name("PID|FILE");
  command.add_flag("--json", options->json, "Print JSON");
  command.add_option("-o,--output", options->output, "Save the JSON, for its owner alone to read")
      ->type_name("FILE");
  add_rows_option(command, options->rows);
  command.callback([options] { show_dump(*options); });
}

}  // namespace jitalloc::cli
