// What the runtime's calls share.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <utility>

#include "jitalloc/tools/simulator/entry_points.hpp"

namespace jitalloc::simulator::runtime {

extern thread_local constinit cudaError_t last_error;

// Makes a context current, as the runtime does by itself, and returns its GPU.
int attach();

// The codes that are used here have the same numbers in both interfaces.
inline cudaError_t answer(CUresult result) {
  const auto error = static_cast<cudaError_t>(result);
  return error != cudaSuccess && error != cudaErrorNotReady ? last_error = error : error;
}

template <class Call, class... Arguments>
cudaError_t forward(Call call, Arguments... arguments) {
  attach();
  return answer(call(arguments...));
}

template <class Result, class Value>
cudaError_t give(Result* result, Value value) {
  if (result != nullptr) *result = static_cast<Result>(value);
  return cudaSuccess;
}

}  // namespace jitalloc::simulator::runtime
