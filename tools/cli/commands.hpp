// The subcommands of `jitalloc`. Each adds its options, and runs once they are parsed.
#pragma once

#include <CLI/CLI.hpp>

namespace jitalloc::cli {

void add_budget_command(CLI::App& app);
void add_config_command(CLI::App& app);
void add_diff_command(CLI::App& app);
void add_dump_command(CLI::App& app);
void add_fuzz_command(CLI::App& app);
void add_metrics_command(CLI::App& app);
void add_ps_command(CLI::App& app);
void add_replay_command(CLI::App& app);
void add_report_command(CLI::App& app);
void add_run_command(CLI::App& app);
void add_top_command(CLI::App& app);

// Its help ends with the examples, one to a line.
CLI::App& add_command(CLI::App& app, const char* name, const char* about,
                      std::initializer_list<const char*> examples);
void add_rows_option(CLI::App& command, std::size_t& rows);

}  // namespace jitalloc::cli
