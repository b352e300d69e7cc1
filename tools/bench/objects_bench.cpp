#include <fmt/format.h>

#include <random>

#include "jitalloc/jitalloc.h"
#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tools/bench/benchmarks.hpp"
#include "jitalloc/tools/bench/report.hpp"
#include "jitalloc/tools/bench/sweeps.hpp"
#include "jitalloc/tools/bench/timing.hpp"

namespace jitalloc::bench {
namespace {

// Each call picks one of `among` that are spread over all that there are.
void time_access(std::size_t count, std::size_t among) {
  const Side side{0, pool(0).hardware().create_stream()};
  std::vector<ObjectId> all(count);
  std::vector<void*> blocks(count);
  for (std::size_t i = 0; i < count; ++i) {
    blocks[i] = pool(0).allocate(1024, side.stream);
    all[i] = objects().create(Shape({}, {1024}));
    objects().access({all[i], AccessMode::overwrite}, side).release();
  }
  std::minstd_rand random;
  const auto pick = [&] { return random() % among * (count / among); };
  const Peer raw{"allocate + free", ns_per_call(1, [&](std::size_t) {
                   void*& block = blocks[pick()];
                   pool(0).deallocate(block, 1024, side.stream);
                   block = pool(0).allocate(1024, side.stream);
                 })};
  const double ours = ns_per_call(1, [&](std::size_t) {
    objects().access({all[pick()], AccessMode::write}, side).release();
  });
  print_figure(fmt::format("among {} of {} objects", among, count), ours, raw,
               times_better(0.5, ours, raw));
  const double from_c = ns_per_call(1, [&](std::size_t) {
    jitalloc_operand operand{static_cast<jitalloc_object>(all[pick()]), JITALLOC_WRITE};
    jitalloc_access_end(jitalloc_access_begin(&operand, 1, 0, side.stream, -1));
  });
  print_figure("  from C", from_c, raw, times_better(0.5, from_c, raw));
  if (count == among && count < 1000) {
    print_figure("  three operands in one call, for each",
                 ns_per_call(1,
                             [&](std::size_t) {
                               std::ignore = objects().prepare({{all[pick()], AccessMode::write},
                                                                {all[pick()], AccessMode::read},
                                                                {all[pick()], AccessMode::read}},
                                                               side);
                             }) /
                     3,
                 raw);
  }
  for (std::size_t i = 0; i < count; ++i) {
    pool(0).deallocate(blocks[i], 1024, side.stream);
    objects().destroy(all[i]);
  }
}

// On the host device, since the bytes moved depend only on the choices made.
void count_traffic(std::size_t room, std::size_t layers, bool goes_back) {
  constexpr std::size_t kLayerBytes = 128 * KiB;
  Pool host(make_host_device(kHostMemory));
  Pool device(make_host_device(0), {.limit = room * kLayerBytes});
  ObjectStore store([&](int ordinal) -> Pool& { return ordinal == 0 ? device : host; });
  std::vector<ObjectId> all(layers);
  for (ObjectId& layer : all)
    store.prefetch(layer = store.create(Shape({}, {kLayerBytes})), Side::host());
  const std::vector<std::size_t> order = sweeps(layers, 10, goes_back);
  for (const std::size_t layer : order) store.prefetch(all[layer], {0});
  const ObjectStatistics moved = store.statistics();
  const double ours = static_cast<double>(moved.uploaded_bytes + moved.downloaded_bytes) / MiB;
  const Peer best{"Belady's rule",
                  static_cast<double>(fewest_fetches(order, room) * kLayerBytes) / MiB};
  print_figure(fmt::format("{} layers, room for {}, {}", layers, room,
                           goes_back ? "there and back" : "forward"),
               ours, best,
               Target{fmt::format("at most 1.25x (is {:.2f}x)", ours / best.value),
                      ours <= 1.25 * best.value});
}

}  // namespace

void run_objects(const Options& options) {
  load_null_gpu(options);
  print_heading(fmt::format("Access to a resident object on the {}, in ns", pool(0).device().name));
  time_access(100, 100);
  time_access(1'000'000, 100);
  time_access(1'000'000, 1'000'000);

  print_heading("MiB moved in 10 repeated steps, on the host device");
  for (const std::size_t room : {32, 640}) {
    for (const std::size_t layers : {room + room / 4, 2 * room, 4 * room}) {
      for (const bool goes_back : {false, true}) count_traffic(room, layers, goes_back);
    }
  }
}

}  // namespace jitalloc::bench
