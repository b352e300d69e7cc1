#include <fmt/core.h>

#include "jitalloc/config/configuration.hpp"
#include "jitalloc/config/text.hpp"
#include "jitalloc/tools/cli/commands.hpp"
#include "jitalloc/tools/cli/output.hpp"

namespace jitalloc::cli {
namespace {

void show_settings(bool as_json) {
  const Configuration configuration = Configuration::load(process_environment());
  nlohmann::ordered_json all;
  for (const SettingField& field : setting_fields()) {
    const std::string value = field.show(configuration.settings());
    const std::string origin = configuration.origin(field.key);
    all[std::string(field.key)] = {{"value", value}, {"origin", origin}};
    if (!as_json) fmt::print("{:<17} {:<12} {}\n", field.key, printable(value), printable(origin));
  }
  if (as_json) print_json(all);
}

}  // namespace

void add_config_command(CLI::App& app) {
  CLI::App* const command = &add_command(app, "config", "Show each setting and where it came from",
                                         {"JITALLOC_LIMIT=80% jitalloc config"});
  const CLI::Option* const json = command->add_flag("--json")->description("Print JSON");
  command->callback([json] { show_settings(json->count() != 0); });
}

}  // namespace jitalloc::cli
