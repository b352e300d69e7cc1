// Plays the user of a GPU, for tests and checks. It makes only real driver calls, so the same
// code runs on hardware and on the simulated driver. A failed call throws DeviceFailure.
#pragma once

#include <cuda.h>

#include <chrono>
#include <functional>
#include <span>
#include <thread>
#include <vector>

namespace jitalloc::rig {

void check(CUresult result, const char* call);
inline CUdeviceptr on_device(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

// A GPU's primary context, current in the thread that made this, and some pinned memory.
class Context {
 public:
  explicit Context(int gpu = 0);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  void make_current() const;
  // Zeroed, and never reused. It is set aside early, since pinning more may wait for a gate.
  std::span<std::byte> pinned(std::size_t bytes);

 private:
  int gpu_;
  CUcontext context_ = nullptr;
  std::span<std::byte> pinned_;
  std::size_t pinned_used_ = 0;
};

class OwnedStream {
 public:
  explicit OwnedStream(unsigned flags = CU_STREAM_NON_BLOCKING);
  OwnedStream(const OwnedStream&) = delete;
  OwnedStream& operator=(const OwnedStream&) = delete;
  ~OwnedStream() { cuStreamDestroy(stream_); }

  operator CUstream() const { return stream_; }

 private:
  CUstream stream_ = nullptr;
};

void synchronize(CUstream stream);
// What is queued on `later` from now on follows what is queued on `earlier` so far.
void order_after(CUstream later, CUstream earlier);

// Holds a stream's later work back. It opens by itself in the end, so a bug cannot hang a test.
class Gate {
 public:
  Gate(Context& context, CUstream stream,
       std::chrono::milliseconds opens_after = std::chrono::seconds(10));

  void open();
  [[nodiscard]] bool is_closed() const;

 private:
  cuuint32_t* word_;
  std::jthread opener_;
};

// Queues writes of `value` to a few bytes in each MiB of a block, and at its end.
void paint(void* block, std::size_t bytes, unsigned char value, CUstream stream);

// Queues reads of the bytes that `paint` writes.
class Sample {
 public:
  Sample(Context& context, const void* block, std::size_t bytes, CUstream stream);
  // Once the stream has been waited for.
  [[nodiscard]] bool is_all(unsigned char value) const;

 private:
  std::vector<std::span<std::byte>> parts_;
};

class Graph {
 public:
  // Captures what `queue_work` queues.
  Graph(CUstream stream, const std::function<void()>& queue_work,
        CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() { cuGraphExecDestroy(executable_); }

  void launch(CUstream stream) const;

 private:
  CUgraphExec executable_ = nullptr;
};

}  // namespace jitalloc::rig
