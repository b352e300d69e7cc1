// What the CUDA device asks about a graph that is being captured. The caller holds a DriverScope.
#pragma once

#include <memory>

#include "jitalloc/gpu/cuda_driver.hpp"
#include "jitalloc/gpu/stream.hpp"

namespace jitalloc::cuda_graph {

CapturePoint capture_point(const CudaDriver& driver, Stream stream);
bool comes_after(const CudaDriver& driver, const CapturePoint& later, const CapturePoint& earlier);
void tie(const CudaDriver& driver, Stream stream, std::shared_ptr<void> object);

}  // namespace jitalloc::cuda_graph
