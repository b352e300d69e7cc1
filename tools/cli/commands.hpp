// The subcommands of `jitalloc`. Each adds its options, and runs once they are parsed.
#pragma once

#include <CLI/CLI.hpp>

namespace jitalloc::cli {

void add_config_command(CLI::App& app);
void add_fuzz_command(CLI::App& app);
void add_replay_command(CLI::App& app);

}  // namespace jitalloc::cli
