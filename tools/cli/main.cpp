#include <fmt/core.h>

#include "jitalloc/config/error.hpp"
#include "jitalloc/tools/cli/commands.hpp"

namespace {

constexpr int kFailed = 1;
constexpr int kBadInput = 2;

int complain(const std::exception& error, int status) {
  std::fprintf(stderr, "jitalloc: %s\n", error.what());
  return status;
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("A GPU memory allocator that refuses only what cannot fit.", "jitalloc");
  app.set_version_flag("--version", JITALLOC_VERSION);
  app.require_subcommand(0, 1);
  jitalloc::cli::add_config_command(app);
  jitalloc::cli::add_fuzz_command(app);
  jitalloc::cli::add_replay_command(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  if (app.get_subcommands().empty()) {
    fmt::print(stderr, "{}", app.help());
    return kBadInput;
  }
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  return 0;
} catch (const jitalloc::InvalidArgument& error) {
  return complain(error, kBadInput);
} catch (const jitalloc::BadSetting& error) {
  return complain(error, kBadInput);
} catch (const std::exception& error) {
  return complain(error, kFailed);
}
