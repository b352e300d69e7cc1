#include <nlohmann/json.hpp>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/text.hpp"
#include "jitalloc/config/units.hpp"
#include "jitalloc/gpu/cuda_device.hpp"
#include "jitalloc/tools/cli/commands.hpp"
#include "jitalloc/tools/cli/companions.hpp"
#include "jitalloc/tools/fuzz/options.hpp"
#include "jitalloc/tools/fuzz/program.hpp"

namespace jitalloc::fuzz {
JITALLOC_FUZZ_OPTIONS_AS_JSON
}

namespace jitalloc::cli {
namespace {

std::string device_of_program(const std::string& path) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(to_lower(line));
    if (std::string first, device; words >> first >> device && first == "on") return device;
  }
  return "simulated";
}

// It is a program of its own, because it links the driver and replaces operator new.
[[noreturn]] void become_harness(fuzz::Options options) {
  if (!options.replay.empty()) options.device = device_of_program(options.replay);
  if (options.device != "gpu") {
    put_first_in("LD_LIBRARY_PATH", companions() / "simulator");
  } else if (count_cuda_devices() == 0) {
    throw InvalidArgument("there is no GPU here; use --device simulated");
  }
  setenv("LD_BIND_NOW", "1", 1);  // or each of its children would look every symbol up again
  const std::string harness = companions() / "jitalloc-fuzz";
  execl(harness.c_str(), harness.c_str(), nlohmann::json(options).dump().c_str(), nullptr);
  throw std::system_error(errno, std::generic_category(), "cannot start " + harness);
}

}  // namespace

void add_fuzz_command(CLI::App& app) {
  const auto options = std::make_shared<fuzz::Options>();
  options->seed = std::random_device()();
  options->device = JITALLOC_FUZZ_DEFAULT_DEVICE;
  CLI::App* const command =
      &add_command(app, "fuzz", "Run random programs against the library, and check every promise",
                   {"jitalloc fuzz --seconds 60", "jitalloc fuzz --replay jitalloc-fuzz-17.txt"});
  command->add_option("--seed", options->seed, "The first seed; a random one by default");
  const CLI::Option* const seconds =
      command->add_option("--seconds", options->seconds, "How long to run")
          ->capture_default_str()
          ->check(CLI::Range(0.0, 1e8));
  command->add_option("--programs", options->programs, "Stop after this many seeds");
  command->add_option("--device", options->device)
      ->capture_default_str()
      ->transform(CLI::IsMember({JITALLOC_FUZZ_DEFAULT_DEVICE, "host", "gpu"}, CLI::ignore_case));
  command->add_option("--threads", options->threads, "The most that a program has")
      ->capture_default_str()
      ->check(CLI::Range(1U, fuzz::kMostThreads - 1));
  command
      ->add_option_function<std::string>(
          "--limit",
          [options](const std::string& text) {
            options->limit = parse_size(text).of(0);
            if (options->limit == 0 || options->limit > TiB)
              throw InvalidArgument("--limit needs a size in bytes, up to 1 TiB");
          },
          "The pool's limit; it varies by default")
      ->type_name("SIZE");
  command->add_option("--features", options->features, "Only these take part, besides blocks")
      ->delimiter(',');
  command->add_option("--without", options->without, "These take no part")->delimiter(',');
  command->add_flag("--deterministic", options->deterministic,
                    "Schedule the threads, so that a seed repeats exactly");
  command->add_flag("--faults", options->faults,
                    "Run every program again for each call that could fail");
  command->add_option("--replay", options->replay, "Run a saved program")->check(CLI::ExistingFile);
  command->callback([options, seconds] {
    if (options->programs != 0 && seconds->count() == 0) options->seconds = 1e8;
    become_harness(*options);
  });
}

}  // namespace jitalloc::cli
