#include "jitalloc/gpu/cuda_graph.hpp"

#include <unordered_set>

namespace jitalloc::cuda_graph {
namespace {

// CUDA_ERROR_LOSSY_QUERY, from 12.3. An edge has data, as when a kernel may start before the one
// ahead of it ends. Such edges prove no order, so the search does not follow them.
constexpr int kEdgeHasData = 402;

std::vector<CUgraphNode> parents_of(const CudaDriver& driver, void* child) {
  auto* const node = static_cast<CUgraphNode>(child);
  std::size_t count = 0;
  std::vector<CUgraphNode> parents;
  CUresult result = driver.node_dependencies(node, nullptr, &count);
  if (result == CUDA_SUCCESS && count != 0) {
    parents.resize(count);
    result = driver.node_dependencies(node, parents.data(), &count);
  }
  if (result == kEdgeHasData) return {};
  driver.check(result, "cuGraphNodeGetDependencies");
  return parents;
}

// Runs on a thread of the driver's, where no CUDA call is allowed.
void drop(void* object) { delete static_cast<std::shared_ptr<void>*>(object); }

}  // namespace

CapturePoint capture_point(const CudaDriver& driver, Stream stream) {
  CUstreamCaptureStatus status{};
  cuuint64_t capture = 0;
  driver.check(driver.capture_info(stream, &status, &capture, nullptr, nullptr, nullptr),
               "cuStreamGetCaptureInfo");
  if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE) {
    driver.fail(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "cuStreamGetCaptureInfo");
  }
  const CUgraphNode* nodes = nullptr;
  std::size_t count = 0;
  const CUresult result = driver.capture_info(stream, &status, nullptr, nullptr, &nodes, &count);
  if (result == kEdgeHasData) return {capture, std::nullopt};
  driver.check(result, "cuStreamGetCaptureInfo");
  return {capture, std::vector<void*>(nodes, nodes + count)};
}

bool comes_after(const CudaDriver& driver, const CapturePoint& later, const CapturePoint& earlier) {
  if (later.capture != earlier.capture || !later.nodes || !earlier.nodes) return false;
  // Breadth first, because the nodes sought are usually recent. Bounded, because a search that
  // fails would otherwise visit the whole graph on every miss.
  constexpr std::size_t kMostVisits = 4096;
  std::unordered_set<void*> sought(earlier.nodes->begin(), earlier.nodes->end());
  std::vector<void*> queue = *later.nodes;
  std::unordered_set<void*> queued(queue.begin(), queue.end());
  for (std::size_t next = 0; next < std::min(queue.size(), kMostVisits); ++next) {
    sought.erase(queue[next]);
    if (sought.empty()) break;
    for (CUgraphNode parent : parents_of(driver, queue[next])) {
      if (queued.insert(parent).second) queue.push_back(parent);
    }
  }
  return sought.empty();
}

void tie(const CudaDriver& driver, Stream stream, std::shared_ptr<void> object) {
  CUstreamCaptureStatus status{};
  CUgraph graph = nullptr;
  driver.check(driver.capture_info(stream, &status, nullptr, &graph, nullptr, nullptr),
               "cuStreamGetCaptureInfo");

  auto holder = std::make_unique<std::shared_ptr<void>>(std::move(object));
  CUuserObject user_object = nullptr;
  driver.check(driver.user_object_create(&user_object, holder.get(), drop, 1,
                                         CU_USER_OBJECT_NO_DESTRUCTOR_SYNC),
               "cuUserObjectCreate");
  std::ignore = holder.release();
  const CUresult result =
      driver.graph_retain_object(graph, user_object, 1, CU_GRAPH_USER_OBJECT_MOVE);
  if (result != CUDA_SUCCESS) driver.user_object_release(user_object, 1);
  driver.check(result, "cuGraphRetainUserObject");
}

}  // namespace jitalloc::cuda_graph
