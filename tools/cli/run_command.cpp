#include <unistd.h>

#include <cstring>
#include <map>

#include "jitalloc/config/configuration.hpp"
#include "jitalloc/config/error.hpp"
#include "jitalloc/config/text.hpp"
#include "jitalloc/tools/cli/commands.hpp"
#include "jitalloc/tools/cli/companions.hpp"

namespace jitalloc::cli {
namespace {

struct RunOptions {
  std::map<std::string, std::optional<std::string>> variables;
  std::vector<std::string> words;
};

// It becomes the command, so signals, the terminal and the exit code are the command's own.
[[noreturn]] void become_command(RunOptions& options) {
  for (const auto& [name, value] : options.variables) {
    if (value) setenv(name.c_str(), value->c_str(), 1);
  }
  std::ignore = Configuration::load(process_environment());  // a bad setting is better met now
  put_first_in("PYTHONPATH", companions() / "boot");
  std::vector<char*> words;
  for (std::string& word : options.words) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words.front(), words.data());
  throw InvalidArgument("cannot run " + quote(options.words.front()) + ": " + std::strerror(errno));
}

}  // namespace

void add_run_command(CLI::App& app) {
  const auto options = std::make_shared<RunOptions>();
  CLI::App& command =
      add_command(app, "run", "Run a Python program, unchanged, on jitalloc's pools",
                  {"jitalloc run -- python train.py",
                   "jitalloc run --limit 20GiB -- torchrun --nproc-per-node 8 train.py"});
  const auto add_variable = [&](const char* option, const char* variable, const char* type,
                                const char* about) {
    command.add_option(option, options->variables[variable], about)->type_name(type);
  };
  add_variable("--limit", "JITALLOC_LIMIT", "SIZE", "The most that each device's pool may hold");
  add_variable("--budget", "JITALLOC_BUDGET", "NAME",
               "Share each GPU with the others that name it");
  add_variable("--budget-limit", "JITALLOC_BUDGET_LIMIT", "SIZE",
               "To make that budget with, if it is new");
  add_variable("--guarantee", "JITALLOC_GUARANTEE", "SIZE",
               "The part of it that is kept for each process");
  add_variable("--record", "JITALLOC_RECORD", "FILE", "Write every event there");
  add_variable("--adapters", "JITALLOC_ADAPTERS", "A,B", "Only these runtimes");
  command.add_option("COMMAND", options->words, "After --, so that its options stay its own")
      ->required();
  command.positionals_at_end();
  command.callback([options] { become_command(*options); });
}

}  // namespace jitalloc::cli
