#include <fmt/format.h>

#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tools/bench/benchmarks.hpp"
#include "jitalloc/tools/bench/report.hpp"
#include "jitalloc/tools/bench/timing.hpp"
#include "jitalloc/tools/rig/rig.hpp"

namespace jitalloc::bench {

// A copy that is queued from pageable memory and waited for is what cudaMemcpy does.
void run_staging(const Options& /*options*/) {
  const rig::Context context;
  const rig::OwnedStream stream;
  print_heading(fmt::format("Pageable memory to and from {}, in GB/s", pool(0).device().name));
  for (const std::size_t bytes : {64 * KiB, 4 * MiB, 256 * MiB}) {
    const Allocation block(pool(0), bytes, stream);
    auto pageable = NoncopyableBuffer::filled(bytes, std::uint8_t{1});
    auto pinned = pageable.clone({pinned_memory(0)});
    const View view = pageable.mutable_view(Shape({}, {static_cast<std::int64_t>(bytes)}));
    const auto speed = [&](auto transfer) {
      return static_cast<double>(bytes) / best_round_ns(1, 7, [&](std::size_t, int) {
               context.make_current();
               transfer();
               rig::synchronize(stream);
             });
    };
    const auto report = [&](const char* direction, auto staged, auto plain) {
      const double ours = speed(staged);
      const Peer peer{"cudaMemcpy", speed([&] { plain(pageable); })};
      const double share = ours / speed([&] { plain(pinned); });
      print_figure(fmt::format("{} of {}", direction, format_bytes(bytes)), ours, peer,
                   Target{fmt::format("2x or 90% of pinned (is {:.2f}x, {:.0f}%)",
                                      ours / peer.value, 100 * share),
                          ours >= 2 * peer.value || share >= 0.9});
    };
    Device& device = pool(0).hardware();
    report(
        "upload", [&] { stager(0).upload(block.bytes(), view, stream); },
        [&](NoncopyableBuffer& host) {
          device.copy_to_device(block.bytes().data(), host.bytes(), stream);
        });
    report(
        "download", [&] { stager(0).download(view, block.bytes(), stream); },
        [&](NoncopyableBuffer& host) {
          device.copy_to_host(host.mutable_bytes(), block.bytes().data(), stream);
        });
  }
}

}  // namespace jitalloc::bench
