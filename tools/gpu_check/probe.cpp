// Asks the installed driver what its manual leaves open, and times its mapping calls.
// With no argument, it lists the questions.
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <map>

#include "jitalloc/config/units.hpp"
#include "jitalloc/gpu/cuda_device.hpp"
#include "jitalloc/tools/bench/timing.hpp"
#include "jitalloc/tools/rig/rig.hpp"

namespace jitalloc::rig {
namespace {

using namespace std::chrono_literals;

constexpr CUmemAccessDesc kAccess{{CU_MEM_LOCATION_TYPE_DEVICE, 0},
                                  CU_MEM_ACCESS_FLAGS_PROT_READWRITE};

struct Probe {
  Context context;
  std::unique_ptr<Device> device = make_cuda_device(0);
  OwnedStream stream;
  std::size_t granule = device->info().granule;
  Address start = device->reserve_addresses(2 * GiB).value();

  void prefix_mapping() {
    const PageHandle page = device->create_page(2 * granule).value();
    fmt::print("mapping half of a page gives {}\n", int{cuMemMap(start, granule, 0, page, 0)});
  }

  void waiting_calls() {
    const auto ask = [&](const char* call, auto make_call) {
      const Gate gate(context, stream, 500ms);
      make_call();
      fmt::print("{} {} for unrelated queued work\n", call,
                 gate.is_closed() ? "does not wait" : "WAITS");
    };
    PageHandle page = 0;
    void* pinned = nullptr;
    ask("cuMemCreate", [&] { page = device->create_page(granule).value(); });
    ask("cuMemMap", [&] { device->map(start, granule, page); });
    ask("cuMemSetAccess", [&] { device->grant_access(start, granule); });
    ask("cuMemUnmap", [&] { device->unmap(start, granule); });
    ask("cuMemRelease", [&] { device->release_page(page); });
    ask("cuMemHostAlloc", [&] { check(cuMemHostAlloc(&pinned, MiB, 0), "cuMemHostAlloc"); });
    ask("cuMemFreeHost", [&] { check(cuMemFreeHost(pinned), "cuMemFreeHost"); });
  }

  template <class Call>
  void in_capture(const char* name, CUstreamCaptureMode callers_mode, Call call) {
    CUgraph graph = nullptr;
    check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL), "cuStreamBeginCapture");
    const bool relaxed = callers_mode == CU_STREAM_CAPTURE_MODE_RELAXED;
    cuThreadExchangeStreamCaptureMode(&callers_mode);
    const int result = call();
    cuThreadExchangeStreamCaptureMode(&callers_mode);
    const bool survives = cuStreamEndCapture(stream, &graph) == CUDA_SUCCESS;
    fmt::print("{} in a capture, from a {} thread, gives {} and {} it\n", name,
               relaxed ? "relaxed" : "global", result, survives ? "keeps" : "BREAKS");
    if (survives) cuGraphDestroy(graph);
  }

  void calls_in_capture() {
    for (const auto mode : {CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_RELAXED}) {
      const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                           .location = kAccess.location};
      const PageHandle page = device->create_page(granule).value();
      const Address fresh = start += 2 * granule;
      const Address mapped = fresh + granule;
      device->map(mapped, granule, page);
      unsigned long long result = 0;
      in_capture("cuStreamGetId", mode, [&] { return cuStreamGetId(stream, &result); });
      in_capture("cuMemCreate", mode,
                 [&] { return cuMemCreate(&result, granule, &properties, 0); });
      in_capture("cuMemMap", mode, [&] { return cuMemMap(fresh, granule, 0, page, 0); });
      in_capture("cuMemSetAccess", mode,
                 [&] { return cuMemSetAccess(mapped, granule, &kAccess, 1); });
      in_capture("cuMemUnmap", mode, [&] { return cuMemUnmap(mapped, granule); });
    }
  }

  void call_after_fork() {
    if (fork() == 0) {
      alarm(5);
      fmt::print("a call in a forked child gives {}\n", int{cuStreamSynchronize(stream)});
      std::fflush(stdout);
      _exit(0);
    }
    int status = 0;
    wait(&status);
    if (WIFSIGNALED(status))
      fmt::print("a call in a forked child ends in signal {}\n", WTERMSIG(status));
  }

  void mapping_times() {
    constexpr std::size_t kPages = 16;
    fmt::print("us per call on {}\n{:>8} {:>9} {:>9} {:>9} {:>9} {:>9}", device->info().name,
               "page", "create", "map", "access", "unmap", "release");
    for (std::size_t bytes = granule; bytes <= 128 * MiB; bytes *= 2) {
      std::array<PageHandle, kPages> pages{};
      const auto time = [&](auto call) {
        const double ns = bench::nanoseconds_for([&] {
          for (std::size_t i = 0; i < kPages; ++i) call(start + i * bytes, pages.at(i));
        });
        fmt::print(" {:>9.1f}", ns / 1000 / kPages);
      };
      fmt::print("\n{:>8}", format_bytes(bytes));
      time([&](Address, PageHandle& page) { page = device->create_page(bytes).value(); });
      time([&](Address at, PageHandle page) { device->map(at, bytes, page); });
      time([&](Address at, PageHandle) { device->grant_access(at, bytes); });
      time([&](Address at, PageHandle) { device->unmap(at, bytes); });
      time([&](Address, PageHandle page) { device->release_page(page); });
    }
    fmt::print("\n");
  }
};

}  // namespace
}  // namespace jitalloc::rig

int main(int argc, char** argv) try {
  using jitalloc::rig::Probe;
  const std::map<std::string, void (Probe::*)()> questions{
      {"prefix-mapping", &Probe::prefix_mapping},
      {"waiting-calls", &Probe::waiting_calls},
      {"calls-in-capture", &Probe::calls_in_capture},
      {"call-after-fork", &Probe::call_after_fork},
      {"mapping-times", &Probe::mapping_times}};
  if (argc == 2) {
    (Probe().*questions.at(argv[1]))();
  } else {
    for (const auto& [name, ask] : questions) fmt::print("{}\n", name);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu-probe: %s\n", error.what());
  return 1;
}
