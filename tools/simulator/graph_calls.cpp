// The driver's calls about captures, graphs and user objects.
#include <algorithm>
#include <utility>

#include "jitalloc/tools/simulator/entry_points.hpp"

using namespace jitalloc::simulator;

namespace {

CUstreamCaptureStatus status_of(Machine& machine, const Stream& stream) {
  if (stream.legacy && machine.streams.blocking_stream_captures(stream.gpu)) {
    throw Refusal{CUDA_ERROR_STREAM_CAPTURE_IMPLICIT};
  }
  if (!stream.capture) return CU_STREAM_CAPTURE_STATUS_NONE;
  return stream.capture->failed ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

CUgraph handle_of(const std::shared_ptr<Graph>& graph) {
  return reinterpret_cast<CUgraph>(graph.get());
}

void launch(Machine& machine, const std::shared_ptr<Graph>& graph, Stream& stream) {
  Streams::forbid_capture(stream, "a graph is not launched into a capture");
  const WorkId start = machine.streams.enqueue(stream, {[] { return true; }, {}});
  std::map<const Node*, WorkId> queued;
  for (const Node& node : graph->nodes) {
    Frontier after{start};
    for (const Node* parent : node.parents) after.push_back(queued.at(parent));
    stream.work.push_back(queued[&node] = machine.queue.add(node.task, std::move(after)));
  }
  caller.last_work = machine.streams.enqueue(stream, {[graph] { return true; }, {}});
}

}  // namespace

CUresult jitalloc::simulator::capture_info_11030(CUstream handle, CUstreamCaptureStatus* status,
                                                 cuuint64_t* id, CUgraph* graph,
                                                 const CUgraphNode** nodes, std::size_t* count) {
  return call("cuStreamGetCaptureInfo", Needs::context, [&](Machine& machine) {
    const Stream& stream = machine.stream(handle);
    *status = status_of(machine, stream);
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return;
    if (id != nullptr) *id = stream.capture->id;
    if (graph != nullptr) *graph = handle_of(stream.capture->graph);
    if (nodes != nullptr) *nodes = reinterpret_cast<const CUgraphNode*>(stream.nodes.data());
    if (count != nullptr) *count = stream.nodes.size();
  });
}

CUresult jitalloc::simulator::node_dependencies_10000(CUgraphNode node, CUgraphNode* parents,
                                                      std::size_t* count) {
  return call("cuGraphNodeGetDependencies", Needs::context, [&](Machine&) {
    const std::vector<Node*>& all = reinterpret_cast<Node*>(node)->parents;
    *count = parents == nullptr ? all.size() : std::min(*count, all.size());
    for (std::size_t i = 0; parents != nullptr && i < *count; ++i)
      parents[i] = reinterpret_cast<CUgraphNode>(all[i]);
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return call("cuStreamIsCapturing", Needs::context,
              [&](Machine& machine) { *status = status_of(machine, machine.stream(stream)); });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return call("cuThreadExchangeStreamCaptureMode", Needs::init,
              [&](Machine&) { std::swap(*mode, caller.capture_mode); });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return call("cuStreamBeginCapture", Needs::context, [&](Machine& machine) {
    Stream& origin = machine.stream(stream);
    machine.streams.begin_capture(origin, mode);
    machine.graphs[handle_of(origin.capture->graph)] = origin.capture->graph;
  });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return call("cuStreamEndCapture", Needs::context, [&](Machine& machine) {
    *graph = nullptr;
    Stream& origin = machine.stream(stream);
    if (origin.capture) machine.graphs.erase(handle_of(origin.capture->graph));
    const std::shared_ptr<Graph> built = machine.streams.end_capture(origin);
    machine.graphs[*graph = handle_of(built)] = built;
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long /*flags*/) {
  return call("cuGraphInstantiate", Needs::context, [&](Machine& machine) {
    const auto& source = known(machine.graphs, graph, "a graph handle is alive");
    machine.executables[*executable = machine.new_handle<CUgraphExec>()] = source;
  });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return call("cuGraphLaunch", Needs::context, [&](Machine& machine) {
    launch(machine, known(machine.executables, executable, "an executable's handle is alive"),
           machine.stream(stream));
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return call("cuGraphDestroy", Needs::context, [&](Machine& machine) {
    require(machine.graphs.erase(graph) == 1, "a graph is destroyed once");
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return call("cuGraphExecDestroy", Needs::context, [&](Machine& machine) {
    require(machine.executables.erase(executable) == 1, "an executable is destroyed once");
  });
}

CUresult cuUserObjectCreate(CUuserObject* object, void* data, CUhostFn destroy, unsigned references,
                            unsigned flags) {
  return call("cuUserObjectCreate", Needs::context, [&](Machine& machine) {
    require(references == 1 && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC,
            "a user object has one reference, and the flag");
    ++machine.user_objects;
    machine.objects[*object = machine.new_handle<CUuserObject>()] = {
        data, [&machine, destroy](void* owned) {
          destroy(owned);
          --machine.user_objects;
        }};
  });
}

CUresult cuUserObjectRelease(CUuserObject object, unsigned /*count*/) {
  return call("cuUserObjectRelease", Needs::context, [&](Machine& machine) {
    require(machine.objects.erase(object) == 1, "a reference is released once");
  });
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned /*count*/,
                                 unsigned flags) {
  return call("cuGraphRetainUserObject", Needs::context, [&](Machine& machine) {
    known(machine.graphs, graph, "a graph handle is alive")
        ->objects.push_back(known(machine.objects, object, "a user object is owned"));
    if ((flags & CU_GRAPH_USER_OBJECT_MOVE) != 0) machine.objects.erase(object);
  });
}
