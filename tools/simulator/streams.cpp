#include "jitalloc/tools/simulator/streams.hpp"

#include <algorithm>
#include <atomic>
#include <set>
#include <utility>

#include "jitalloc/tools/simulator/refusal.hpp"

namespace jitalloc::simulator {
namespace {

constexpr std::uintptr_t kLegacy = 1;
constexpr std::uintptr_t kPerThread = 2;

// Unlike a thread's id, it is never reused.
std::uint64_t thread_serial() {
  static std::atomic<std::uint64_t> next{1};
  thread_local const std::uint64_t serial = next++;
  return serial;
}

bool all_are_joined(const Graph& graph, const std::vector<Node*>& ends) {
  std::set<const Node*> followed(ends.begin(), ends.end());
  for (const Node& node : graph.nodes) followed.insert(node.parents.begin(), node.parents.end());
  return followed.size() == graph.nodes.size();
}

}  // namespace

CUstream Streams::create(int gpu, bool blocking) {
  if (recycled_.empty()) recycled_.push_back(next_handle_ += 0x10);
  const std::uintptr_t handle = recycled_.back();
  recycled_.pop_back();
  streams_[{handle}] = {{}, next_id_++, gpu, blocking};
  return reinterpret_cast<CUstream>(handle);
}

void Streams::destroy(CUstream handle) {
  const Key key{reinterpret_cast<std::uintptr_t>(handle)};
  require(key.handle > kPerThread, "a default stream is not destroyed");
  const Stream& stream = find(handle, 0);
  forbid_capture(stream, "a capturing stream is not destroyed");
  queue_.join(left_by_destroyed_[stream.gpu], stream.work);
  streams_.erase(key);
  recycled_.push_back(key.handle);
}

Stream& Streams::find(CUstream handle, int gpu) {
  const auto value = std::max(reinterpret_cast<std::uintptr_t>(handle), kLegacy);
  if (value > kPerThread) return known(streams_, Key{value}, "a stream handle is alive");
  const auto [entry, is_new] =
      streams_.try_emplace({value, gpu, value == kPerThread ? thread_serial() : 0});
  if (is_new) entry->second = {{}, next_id_++, gpu, true, value == kLegacy};
  return entry->second;
}

Frontier Streams::frontier_of(const Stream& stream) {
  Frontier frontier;
  queue_.join(frontier, stream.work);
  if (!stream.blocking) return frontier;
  for (const auto& [key, other] : streams_) {
    const bool in_order = stream.legacy ? other.blocking : other.legacy;
    if (other.gpu == stream.gpu && in_order) queue_.join(frontier, other.work);
  }
  return frontier;
}

Frontier Streams::frontier_of_gpu(int gpu) {
  Frontier frontier = left_by_destroyed_[gpu];
  for (const auto& [key, stream] : streams_) {
    if (stream.gpu == gpu) queue_.join(frontier, stream.work);
  }
  return frontier;
}

void Streams::check_usable(const Stream& stream) {
  if (stream.capture && stream.capture->failed)
    throw Refusal{CUDA_ERROR_STREAM_CAPTURE_INVALIDATED};
  if (!stream.legacy) return;
  fail_captures("the legacy stream is not used while a blocking stream captures",
                CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                [&](const Stream& other) { return other.gpu == stream.gpu && other.blocking; });
}

WorkId Streams::enqueue(Stream& stream, Task task) {
  check_usable(stream);
  if (stream.capture) {
    stream.nodes = {
        &stream.capture->graph->nodes.emplace_back(Node{std::move(task), stream.nodes})};
    return 0;
  }
  stream.work = {queue_.add(std::move(task), frontier_of(stream))};
  return stream.work.front();
}

void Streams::record(Event& event, Stream& stream) {
  require(event.gpu == stream.gpu, "an event is recorded in its own context",
          CUDA_ERROR_INVALID_HANDLE);
  check_usable(stream);
  event = {{frontier_of(stream), stream.capture, stream.nodes}, event.gpu};
}

void Streams::wait(Stream& stream, const Event& event) {
  check_usable(stream);
  if (!event.capture) {
    forbid_capture(stream, "a capture does not wait on an event from outside it");
    return queue_.join(stream.work, event.work);
  }
  require(event.capture->graph != nullptr,
          "an event from a capture that has ended is not waited on");
  if (stream.capture != event.capture) forbid_capture(stream, "two captures are not merged");
  stream.capture = event.capture;
  for (Node* node : event.nodes) {
    if (std::ranges::find(stream.nodes, node) == stream.nodes.end()) stream.nodes.push_back(node);
  }
}

void Streams::begin_capture(Stream& stream, CUstreamCaptureMode mode) {
  require(!stream.legacy && !stream.capture, "the stream can begin a capture",
          CUDA_ERROR_ILLEGAL_STATE);
  stream.capture = std::make_shared<Capture>(
      Capture{next_id_++, mode, std::this_thread::get_id(), stream.id, std::make_shared<Graph>()});
  ++captures_;
}

std::shared_ptr<Graph> Streams::end_capture(Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.capture;
  require(capture && capture->origin == stream.id, "a capture ends on the stream that began it",
          CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  std::shared_ptr<Graph> graph = std::move(capture->graph);
  const bool joined = all_are_joined(*graph, stream.nodes);
  for (auto& [key, member] : streams_) {
    if (member.capture != capture) continue;
    member.capture.reset();
    member.nodes.clear();
  }
  --captures_;
  if (capture->failed) throw Refusal{CUDA_ERROR_STREAM_CAPTURE_INVALIDATED};
  require(joined, "a capture's streams join before it ends", CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
  return graph;
}

bool Streams::blocking_stream_captures(int gpu) const {
  return captures_ != 0 && std::ranges::any_of(streams_, [&](const auto& entry) {
           return entry.second.gpu == gpu && entry.second.blocking && entry.second.capture;
         });
}

template <class Disturbed>
void Streams::fail_captures(const char* rule, CUresult result, Disturbed disturbed) {
  if (captures_ == 0) return;
  bool any = false;
  for (auto& [key, stream] : streams_) {
    if (stream.capture && disturbed(stream)) any = stream.capture->failed = true;
  }
  require(!any, rule, result);
}

void Streams::forbid_capture(const Position& position, const char* rule) {
  if (position.capture) position.capture->failed = true;
  require(!position.capture, rule, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void Streams::forbid_captures_on(int gpu, const char* rule) {
  fail_captures(rule, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                [&](const Stream& stream) { return stream.gpu == gpu; });
}

void Streams::check_unsafe_call(CUstreamCaptureMode callers_mode) {
  if (callers_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  fail_captures("an unsafe call is not made during a capture",
                CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, [&](const Stream& stream) {
                  const Capture& capture = *stream.capture;
                  return capture.thread == std::this_thread::get_id()
                             ? capture.mode != CU_STREAM_CAPTURE_MODE_RELAXED
                             : capture.mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                                   callers_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
                });
}

}  // namespace jitalloc::simulator
