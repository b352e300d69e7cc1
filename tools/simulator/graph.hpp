// Graphs, and the captures that build them.
#pragma once

#include <cuda.h>

#include <deque>
#include <thread>

#include "jitalloc/tools/simulator/work.hpp"

namespace jitalloc::simulator {

struct Node {
  Task task;
  std::vector<Node*> parents;
};

// Its executables and their launches share it, and so keep its user objects alive.
struct Graph {
  std::deque<Node> nodes;  // each after its parents
  std::vector<std::shared_ptr<void>> objects;
};

struct Capture {
  std::uint64_t id = 0;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::thread::id thread;
  std::uint64_t origin = 0;  // a stream's id
  std::shared_ptr<Graph> graph;
  bool failed = false;
};

}  // namespace jitalloc::simulator
