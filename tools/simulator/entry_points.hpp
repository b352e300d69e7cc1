// What the files that define driver calls share, beyond cuda.h.
#pragma once

#include "jitalloc/tools/simulator/machine.hpp"

// Headers before CUDA 12.5 lack it.
extern "C" CUresult cuCtxRecordEvent(CUcontext context, CUevent event);  // NOLINT

namespace jitalloc::simulator {

CUcontext context_of(int gpu);

// Versions whose signatures cuda.h no longer declares.
CUresult capture_info_11030(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t* id,
                            CUgraph* graph, const CUgraphNode** nodes, std::size_t* count);
CUresult node_dependencies_10000(CUgraphNode node, CUgraphNode* parents, std::size_t* count);

}  // namespace jitalloc::simulator
