#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/mman.h>

#include <cstring>

#include "jitalloc/buffers/strided_copy.hpp"
#include "jitalloc/config/units.hpp"
#include "jitalloc/tools/bench/benchmarks.hpp"
#include "jitalloc/tools/bench/copy_cases.hpp"
#include "jitalloc/tools/bench/report.hpp"
#include "jitalloc/tools/bench/shell.hpp"
#include "jitalloc/tools/bench/timing.hpp"

namespace jitalloc::bench {
namespace {

using nlohmann::json;

// Ordinary pages, as the peers get.
std::shared_ptr<std::byte> touched_pages(std::size_t bytes) {
  void* const start =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<std::byte*>(std::memset(start, 1, bytes)),
          [bytes](std::byte* pages) { munmap(pages, bytes); }};
}

struct Rounds {
  explicit Rounds(std::size_t bytes)
      : repeats(std::clamp<std::size_t>(16 * MiB / bytes, 1, 2000)),
        rounds(bytes > 256 * MiB ? 2 : 9) {}

  template <class Copy>
  double best_ns(int threads, Copy copy) const {
    return best_round_ns(threads, rounds,
                         [&](std::size_t thread, int /*round*/) {
                           for (std::size_t i = 0; i < repeats; ++i) copy(thread);
                         }) /
           static_cast<double>(repeats);
  }

  std::size_t repeats;
  int rounds;
};

json describe(const Shape& shape) {
  json side{{"bytes", shape.end_byte()}, {"offset", shape.offset()}};
  for (const Dimension& dimension : shape.dimensions()) side["strides"].push_back(dimension.stride);
  return side;
}

json time_peers(const Options& options, const std::vector<CopyCase>& cases, const Rounds& rounds) {
  json described;
  for (const CopyCase& copy : cases) {
    described.push_back({{"element_bytes", copy.to.type().bytes},
                         {"to", describe(copy.to)},
                         {"from", describe(copy.from)},
                         {"repeats", rounds.repeats},
                         {"rounds", rounds.rounds}});
    for (const Dimension& dimension : copy.to.dimensions())
      described.back()["extents"].push_back(dimension.extent);
  }
  return json::parse(
      output_of(fmt::format("python3 {} {} {}", shell_word(options.folder / "copy_peers.py"),
                            Executor::default_threads(), shell_word(described.dump()))));
}

void time_case(const CopyCase& copy, const json& peers, const Rounds& rounds) {
  // Every case touches every line that it spans, so this many bytes make the same traffic.
  const std::size_t traffic = (copy.to.end_byte() + copy.from.end_byte()) / 2;
  const std::size_t room = std::max(copy.to.end_byte(), copy.from.end_byte());
  const auto to_pages = touched_pages(room);
  const auto from_pages = touched_pages(room);
  const View to({to_pages.get(), room}, copy.to);
  const ConstView from({from_pages.get(), room}, copy.from);
  const auto speed = [&](double ns) { return static_cast<double>(copy.to.dense_bytes()) / ns; };

  const double ours = speed(rounds.best_ns(1, [&](std::size_t) { strided_copy(to, from); }));
  const std::size_t share = traffic / Executor::default_threads();
  const double plain =
      speed(rounds.best_ns(static_cast<int>(Executor::default_threads()), [&](std::size_t thread) {
        std::memcpy(to_pages.get() + thread * share, from_pages.get() + thread * share, share);
        std::atomic_signal_fence(std::memory_order_seq_cst);
      }));
  std::optional<Peer> peer;
  for (const auto& [name, ns] : peers.items()) {
    if (!peer || speed(ns) > peer->value) peer = {name, speed(ns)};
  }
  const double lead = peer ? ours / peer->value : 1;
  const std::string figures =
      (peer ? fmt::format("{:.2f}x, ", lead) : "") + fmt::format("{:.0f}%", 100 * ours / plain);
  print_figure(copy.name, ours, peer,
               Target{fmt::format("2x or 90% of memcpy (is {})", figures),
                      lead >= 2 || (lead >= 0.95 && ours >= 0.9 * plain)});
}

}  // namespace

void run_copy(const Options& options) {
  for (const std::size_t bytes : options.sizes.empty()
                                     ? std::vector{KiB, 32 * KiB, MiB, 8 * MiB, 256 * MiB, GiB}
                                     : options.sizes) {
    const std::vector<CopyCase> cases = copy_cases(static_cast<std::int64_t>(bytes));
    const Rounds rounds(bytes);
    const json peers = time_peers(options, cases, rounds);
    print_heading(fmt::format("Copies of {} with {} threads, in GB/s", format_bytes(bytes),
                              Executor::default_threads()));
    for (std::size_t i = 0; i < cases.size(); ++i) time_case(cases[i], peers.at(i), rounds);
  }
}

}  // namespace jitalloc::bench
