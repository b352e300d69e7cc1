#include "jitalloc/tools/rig/rig.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/units.hpp"

namespace jitalloc::rig {
namespace {

constexpr std::size_t kPinnedBytes = 4 * MiB;
constexpr std::size_t kSpotBytes = 16;

template <class Visit>
void for_each_spot(const void* block, std::size_t bytes, Visit visit) {
  const std::size_t length = std::min(bytes, kSpotBytes);
  for (std::size_t offset = 0; offset + length < bytes; offset += MiB)
    visit(on_device(block) + offset, length);
  if (length != 0) visit(on_device(block) + bytes - length, length);
}

}  // namespace

void check(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS)
    throw DeviceFailure(fmt::format("{} failed with {}", call, static_cast<int>(result)));
}

Context::Context(int gpu) : gpu_(gpu) {
  check(cuInit(0), "cuInit");
  check(cuDevicePrimaryCtxRetain(&context_, gpu), "cuDevicePrimaryCtxRetain");
  make_current();
  void* start = nullptr;
  check(cuMemHostAlloc(&start, kPinnedBytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP),
        "cuMemHostAlloc");
  pinned_ = {static_cast<std::byte*>(start), kPinnedBytes};
}

Context::~Context() {
  cuCtxSetCurrent(context_);
  cuCtxSynchronize();
  cuMemFreeHost(pinned_.data());
  cuDevicePrimaryCtxRelease(gpu_);
}

void Context::make_current() const { check(cuCtxSetCurrent(context_), "cuCtxSetCurrent"); }

std::span<std::byte> Context::pinned(std::size_t bytes) {
  const std::size_t start = std::atomic_ref(pinned_used_).fetch_add(round_up(bytes, kSpotBytes));
  if (start + bytes > pinned_.size()) throw InvalidArgument("the rig's pinned memory is used up");
  std::ranges::fill(pinned_.subspan(start, bytes), std::byte{0});
  return pinned_.subspan(start, bytes);
}

OwnedStream::OwnedStream(unsigned flags) {
  check(cuStreamCreate(&stream_, flags), "cuStreamCreate");
}

void synchronize(CUstream stream) { check(cuStreamSynchronize(stream), "cuStreamSynchronize"); }

void order_after(CUstream later, CUstream earlier) {
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  check(cuThreadExchangeStreamCaptureMode(&mode), "cuThreadExchangeStreamCaptureMode");
  CUevent event = nullptr;
  CUresult result = cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
  if (result == CUDA_SUCCESS) result = cuEventRecord(event, earlier);
  if (result == CUDA_SUCCESS) result = cuStreamWaitEvent(later, event, 0);
  if (event != nullptr) cuEventDestroy(event);
  cuThreadExchangeStreamCaptureMode(&mode);
  check(result, "ordering two streams");
}

Gate::Gate(Context& context, CUstream stream, std::chrono::milliseconds opens_after)
    : word_(reinterpret_cast<cuuint32_t*>(context.pinned(sizeof(cuuint32_t)).data())),
      opener_([word = word_, opens_after](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait_for(lock, stop, opens_after, [] { return false; });
        std::atomic_ref(*word).store(1);
      }) {
  check(cuStreamWaitValue32(stream, on_device(word_), 1, CU_STREAM_WAIT_VALUE_GEQ),
        "cuStreamWaitValue32");
}

void Gate::open() { opener_ = {}; }

bool Gate::is_closed() const { return std::atomic_ref(*word_).load() == 0; }

void paint(void* block, std::size_t bytes, unsigned char value, CUstream stream) {
  for_each_spot(block, bytes, [&](CUdeviceptr spot, std::size_t length) {
    check(cuMemsetD8Async(spot, value, length, stream), "cuMemsetD8Async");
  });
}

Sample::Sample(Context& context, const void* block, std::size_t bytes, CUstream stream) {
  for_each_spot(block, bytes, [&](CUdeviceptr spot, std::size_t length) {
    parts_.push_back(context.pinned(length));
    check(cuMemcpyDtoHAsync(parts_.back().data(), spot, length, stream), "cuMemcpyDtoHAsync");
  });
}

bool Sample::is_all(unsigned char value) const {
  return std::ranges::all_of(parts_, [&](std::span<std::byte> part) {
    return std::ranges::count(part, std::byte{value}) == std::ssize(part);
  });
}

Graph::Graph(CUstream stream, const std::function<void()>& queue_work, CUstreamCaptureMode mode) {
  CUgraph graph = nullptr;
  check(cuStreamBeginCapture(stream, mode), "cuStreamBeginCapture");
  try {
    queue_work();
  } catch (...) {
    if (cuStreamEndCapture(stream, &graph) == CUDA_SUCCESS) cuGraphDestroy(graph);
    throw;
  }
  check(cuStreamEndCapture(stream, &graph), "cuStreamEndCapture");
  const CUresult result = cuGraphInstantiateWithFlags(&executable_, graph, 0);
  cuGraphDestroy(graph);
  check(result, "cuGraphInstantiate");
}

void Graph::launch(CUstream stream) const {
  check(cuGraphLaunch(executable_, stream), "cuGraphLaunch");
}

}  // namespace jitalloc::rig
