// Every setting and its default. docs/settings.md describes them for users.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jitalloc/config/log.hpp"
#include "jitalloc/config/units.hpp"

namespace jitalloc {

enum class Backend { automatic, cuda, host };

enum class Switch { off, on };

struct Settings {
  Backend backend = Backend::automatic;
  // The pool's pages on each device from 0 up.
  Size limit = Size::percent(100);
  // The pool's pages plus whatever else this process holds on the same GPU.
  std::optional<Size> process_limit;
  // Pinned host pages, for each device. A share is of the host's memory.
  Size pinned_limit = Size::percent(25);
  // Device memory that idle pages make way for, since cuBLAS and NCCL ask the driver directly.
  Size room = Size::percent(1);
  // Pages unused for this long go back to the driver, until `idle_floor` bytes remain.
  std::optional<std::chrono::milliseconds> idle_after = std::chrono::seconds(10);
  Size idle_floor = 32 * MiB;
  // The name of a budget that is shared with other processes, and the limit to make it with.
  std::optional<std::string> budget;
  std::optional<Size> budget_limit;
  // The part of that budget which is kept for this process.
  Size guarantee = 0;
  // How long a request waits for its neighbours to give memory up.
  std::chrono::milliseconds handover_timeout = std::chrono::seconds(1);
  // Where every event is written, in RMM's log format.
  std::optional<std::string> record;
  // Where a refusal saves its dump. Empty for a folder of the user's own among the temporary files.
  std::optional<std::string> dump_folder = "";
  // Whether `jitalloc dump` and the like can reach this process.
  Switch inspection = Switch::on;
  LogLevel log_level = LogLevel::warning;
};

// How one setting is named, read and shown. `parse` throws InvalidArgument.
struct SettingField {
  std::string_view key;
  void (*parse)(Settings&, std::string_view text);
  std::string (*show)(const Settings&);
};

std::vector<SettingField> setting_fields();

// Throws InvalidArgument.
void check_budget_name(std::string_view name);

}  // namespace jitalloc
