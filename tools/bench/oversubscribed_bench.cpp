// A layered job at twice its limit, on the installed driver.
#include <fmt/format.h>

#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tools/bench/benchmarks.hpp"
#include "jitalloc/tools/bench/report.hpp"
#include "jitalloc/tools/bench/sweeps.hpp"
#include "jitalloc/tools/bench/timing.hpp"
#include "jitalloc/tools/rig/rig.hpp"

namespace jitalloc::bench {

void run_oversubscribed(const Options& /*options*/) {
  constexpr std::size_t kLayers = 32;
  constexpr std::size_t kLayerBytes = 8 * MiB;
  rig::Context context;
  const rig::OwnedStream stream;
  pool(0).set_limit(kLayers / 2 * kLayerBytes);
  std::vector<NoncopyableBuffer> weights;
  std::vector<ObjectId> layers;
  for (std::size_t layer = 0; layer < kLayers; ++layer) {
    weights.push_back(NoncopyableBuffer::filled(kLayerBytes, std::uint8_t{1}));
    layers.push_back(objects().adopt(weights.back().mutable_bytes().data(),
                                     Shape({}, {kLayerBytes}), Side::host()));
  }
  const auto step_ms = [&](auto use_layer) {
    return best_round_ns(1, 4,
                         [&](std::size_t, int) {
                           context.make_current();
                           for (const std::size_t layer : sweeps(kLayers, 1, true))
                             use_layer(layer);
                           rig::synchronize(stream);
                         }) /
           1e6;
  };
  const Peer on_demand{"cudaMemcpy", step_ms([&](std::size_t layer) {
                         const Allocation block(pool(0), kLayerBytes, stream);
                         pool(0).hardware().copy_to_device(block.bytes().data(),
                                                           weights[layer].bytes(), stream);
                         rig::synchronize(stream);
                         const rig::Sample work(context, block.data(), kLayerBytes, stream);
                       })};
  const double ours = step_ms([&](std::size_t layer) {
    const rig::Sample work(context,
                           objects().access({layers[layer], AccessMode::read}, {0, stream}).data(),
                           kLayerBytes, stream);
  });
  print_heading(fmt::format("Layers at twice the limit on {}, in ms", pool(0).device().name));
  print_figure("a step forward and back", ours, on_demand, times_better(2, ours, on_demand));
  for (const ObjectId layer : layers) objects().destroy(layer);
}

}  // namespace jitalloc::bench
