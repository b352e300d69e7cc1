// Streams and events, in and out of capture.
#pragma once

#include "jitalloc/tools/simulator/graph.hpp"

namespace jitalloc::simulator {

// Where a stream stands, or stood when an event was recorded.
struct Position {
  Frontier work;
  std::shared_ptr<Capture> capture;
  std::vector<Node*> nodes;
};

struct Stream : Position {
  std::uint64_t id = 0;
  int gpu = 0;
  bool blocking = true;  // in order with the legacy stream
  bool legacy = false;
};

struct Event : Position {
  int gpu = 0;
};

class Streams {
 public:
  explicit Streams(WorkQueue& queue) : queue_(queue) {}

  // Reuses the handle of the stream that was destroyed last.
  CUstream create(int gpu, bool blocking);
  void destroy(CUstream handle);
  // The default streams are those of `gpu`, and the per-thread one is the calling thread's.
  Stream& find(CUstream handle, int gpu);

  // What work queued on the stream now would follow.
  Frontier frontier_of(const Stream& stream);
  Frontier frontier_of_gpu(int gpu);
  // 0 in a capture, where it becomes a node.
  WorkId enqueue(Stream& stream, Task task);
  void record(Event& event, Stream& stream);
  void wait(Stream& stream, const Event& event);

  void begin_capture(Stream& stream, CUstreamCaptureMode mode);
  std::shared_ptr<Graph> end_capture(Stream& stream);
  [[nodiscard]] bool blocking_stream_captures(int gpu) const;

  // Each of these fails the call, and the captures that it disturbs, if it is not allowed now.
  static void forbid_capture(const Position& position, const char* rule);
  void forbid_captures_on(int gpu, const char* rule);
  void check_unsafe_call(CUstreamCaptureMode callers_mode);

 private:
  struct Key {
    auto operator<=>(const Key&) const = default;
    std::uintptr_t handle;
    int gpu = 0;               // of a default stream
    std::uint64_t thread = 0;  // of a per-thread stream
  };

  void check_usable(const Stream& stream);
  template <class Disturbed>
  void fail_captures(const char* rule, CUresult result, Disturbed disturbed);

  WorkQueue& queue_;
  std::map<Key, Stream> streams_;
  std::map<int, Frontier> left_by_destroyed_;  // by GPU
  std::vector<std::uintptr_t> recycled_;
  std::uintptr_t next_handle_ = 0x1000;
  std::uint64_t next_id_ = 1;
  std::size_t captures_ = 0;
};

}  // namespace jitalloc::simulator
