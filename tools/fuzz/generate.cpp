#include "jitalloc/tools/fuzz/generate.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <random>
#include <set>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/text.hpp"
#include "jitalloc/config/units.hpp"
#include "jitalloc/tools/fuzz/operations.hpp"

namespace jitalloc::fuzz {
namespace {

constexpr std::string_view kCore = "blocks";
constexpr std::string_view kFaults = "faults";

bool takes_part(std::string_view feature, const Options& options) {
  const auto names = [&](const auto& list) {
    return std::ranges::find(list, feature) != list.end();
  };
  return (options.features.empty() || feature == kCore || names(options.features)) &&
         !names(options.without);
}

// `Below` gives a number below its argument.
template <class Below>
class Writer {
 public:
  Writer(Below below, const Options& options) : below_(below), options_(options) {}

  Program begin(bool scheduled, bool small = false) {
    Setup setup;
    setup.threads = one_in(3) && !options_.deterministic
                        ? 1
                        : std::min<std::uint64_t>(options_.threads, 2 + below_(options_.threads));
    // Only a large pool has large pages, and pages of several sizes.
    const std::size_t usual = small       ? (4 + below_(20)) * MiB
                              : one_in(8) ? (2 + below_(14)) * GiB
                                          : (4 + below_(124)) * MiB;
    setup.limit = options_.limit != 0 ? options_.limit : usual;
    setup.capacity = one_in(4) ? setup.limit - setup.limit / 8 : setup.limit * (1 + below_(2));
    setup.service = std::uint64_t{!scheduled && one_in(4)};
    const bool runs_freely =
        !scheduled && (setup.service != 0 || (setup.threads > 1 && !one_in(3)));
    setup.schedule = runs_freely ? 0 : 1 + below_(1 << 30);
    setup.announces = std::uint64_t{!one_in(3)};
    if (runs_freely && takes_part(kFaults, options_) && one_in(4))
      setup.stall_every = 200 + below_(2000);
    slots_ = std::size_t{4} << below_(small || options_.deterministic ? 2 : 7);
    demand_ = std::size_t{4} * setup.limit >>
              (small || options_.deterministic ? 0 : below_(3) * below_(4));
    streams_ = 1 + below_(kStreams);
    // Each program leaves some features out and favours others, which reaches rarer states.
    for (const Operation& operation : operations()) {
      if (!takes_part(operation.feature, options_) ||
          (operation.feature != kCore && options_.features.empty() && one_in(3)))
        continue;
      menu_.insert(menu_.end(), weight_of(operation, setup), &operation);
    }
    return {options_.device, setup, {}};
  }

  void add_step(Program& program) {
    if (menu_.empty()) return;
    program.steps.push_back({menu_[below_(menu_.size())], below_(program.setup.threads),
                             below_(slots_), below_(streams_), some_size(program.setup.limit),
                             below_(1 << 16)});
  }

  // Programs that seldom miss are cheap, and run longer to build up deeper structures.
  std::size_t some_length(const Setup& setup) {
    const bool is_costly = setup.limit > GiB || (setup.schedule != 0 && setup.threads > 1);
    return (is_costly ? 16 : demand_ >= setup.limit ? 64 : 2048) << below_(5);
  }

  bool one_in(std::uint64_t odds) { return below_(odds) == odds - 1; }

 private:
  // The long programs would be all forks and trims if those kept their share.
  std::size_t weight_of(const Operation& operation, const Setup& setup) {
    if (operation.feature == kCore && !options_.features.empty()) return operation.weight / 4;
    if (demand_ >= setup.limit) return std::size_t{operation.weight} * (one_in(8) ? 4 : 1);
    return std::size_t{operation.weight} * (operation.weight < 20 ? 1 : 32);
  }

  std::size_t some_size(std::size_t limit) {
    if (one_in(4)) return below_(std::size_t{2} << below_(demand_ >= limit ? 20 : 14));
    if (one_in(demand_ >= limit ? 16 : 1024)) return below_(limit + limit / 8 + 1);
    const std::size_t share = below_(demand_ / slots_ + 1);
    // At or beside the edge of a page.
    return share > MiB / 2 && one_in(3) ? round_up(share + 1, MiB) + below_(3) - 1 : share;
  }

  Below below_;
  const Options& options_;
  std::size_t slots_ = 1;
  std::size_t streams_ = 1;
  std::size_t demand_ = 0;  // twice what all the slots hold, on average
  std::vector<const Operation*> menu_;
};

}  // namespace

Generated generate(std::uint64_t seed, const Options& options) {
  std::mt19937_64 random(seed);
  Writer writer([&](std::uint64_t end) { return random() % end; }, options);
  const bool by_chance =
      writer.one_in(200) && !options.deterministic && takes_part(kFaults, options);
  const bool sweeps = options.faults || by_chance;
  Program program = writer.begin(sweeps || options.deterministic, sweeps);
  if (sweeps) program.setup.announces = 1;
  const std::size_t steps = sweeps                  ? 24
                            : options.deterministic ? 20 + random() % 80
                                                    : writer.some_length(program.setup);
  for (std::size_t step = 0; step < steps; ++step) writer.add_step(program);
  return {std::move(program), sweeps};
}

Program decode(std::span<const std::uint8_t> bytes, const Options& options) {
  const auto below = [&](std::uint64_t end) {
    std::uint64_t value = 0;
    for (std::uint64_t range = end - 1; range != 0 && !bytes.empty(); range >>= 8) {
      value = value << 8 | bytes.front();
      bytes = bytes.subspan(1);
    }
    return value % end;
  };
  Writer writer(below, options);
  Program program = writer.begin(true);
  while (!bytes.empty()) writer.add_step(program);
  return program;
}

void check_features(const Options& options) {
  std::set<std::string_view> known{kFaults};
  for (const Operation& operation : operations()) known.insert(operation.feature);
  for (const auto& names : {options.features, options.without}) {
    for (const std::string& name : names) {
      if (!known.contains(name))
        throw InvalidArgument(
            fmt::format("{} is not a feature; they are {}", quote(name), fmt::join(known, ", ")));
    }
  }
}

}  // namespace jitalloc::fuzz
