#include <fmt/format.h>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/file_descriptor.hpp"
#include "jitalloc/config/text.hpp"
#include "jitalloc/tools/cli/commands.hpp"
#include "jitalloc/tools/inspector/processes.hpp"

using namespace jitalloc;

namespace {

enum ExitCode { kDone, kFailed, kBadInput, kNotFound, kNotPermitted, kNoAnswer };

constexpr const char* kFooter = R"(Examples:
  jitalloc run -- python train.py        Put an unchanged script on the pool.
  jitalloc ps                            Which of my processes use it?
  jitalloc dump 4711                     Who holds that one's memory?
  jitalloc replay snapshot.pickle --fit  How much would my PyTorch job need?

Exit codes:
  0  done
  1  a trace did not fit, the fuzzer found a fault, or output could not be written
  2  bad input
  3  no such process or budget, or the process does not use jitalloc
  4  the process is another user's
  5  the process is stopped, or does not answer)";

int complain(const std::exception& error, int status) {
  std::fprintf(stderr, "jitalloc: %s\n", printable(error.what()).c_str());
  return status;
}

int run(int argc, char** argv) {
  CLI::App app("A GPU memory allocator that refuses only what cannot fit.", "jitalloc");
  app.set_version_flag("--version", JITALLOC_VERSION);
  app.require_subcommand(0, 1);
  for (const auto add : {cli::add_run_command, cli::add_ps_command, cli::add_top_command,
                         cli::add_dump_command, cli::add_diff_command, cli::add_report_command,
                         cli::add_metrics_command, cli::add_replay_command, cli::add_budget_command,
                         cli::add_config_command, cli::add_fuzz_command}) {
    add(app);
  }
  app.footer(kFooter);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kBadInput;
  }
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return kBadInput;
  }
  check_call(std::fflush(stdout) == 0, "cannot write the output");
  return kDone;
}

}  // namespace

CLI::App& cli::add_command(CLI::App& app, const char* name, const char* about,
                           std::initializer_list<const char*> examples) {
  return *app.add_subcommand(name, about)
              ->footer(fmt::format("Examples:\n  {}", fmt::join(examples, "\n  ")));
}

void cli::add_rows_option(CLI::App& command, std::size_t& rows) {
  command.add_option("--rows", rows, "The most in each table")
      ->capture_default_str()
      ->check(CLI::PositiveNumber);
}

int main(int argc, char** argv) try {
  return run(argc, argv);
} catch (const InvalidArgument& error) {
  return complain(error, kBadInput);
} catch (const BadSetting& error) {
  return complain(error, kBadInput);
} catch (const inspector::Unreachable& error) {
  return complain(error, kNotFound + static_cast<int>(error.reason));
} catch (const std::exception& error) {
  return complain(error, kFailed);
}
