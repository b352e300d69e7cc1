// How a simulated call fails. The entry point turns it into the call's result.
#pragma once

#include <cuda.h>

namespace jitalloc::simulator {

struct Refusal {
  CUresult result;
  const char* violation = nullptr;  // set when the caller broke a rule
  bool sticky = false;
};

inline void require(bool holds, const char* rule, CUresult result = CUDA_ERROR_INVALID_VALUE) {
  if (!holds) throw Refusal{result, rule};
}

template <class Map, class Key>
auto& known(Map& map, const Key& key, const char* rule) {
  const auto found = map.find(key);
  require(found != map.end(), rule, CUDA_ERROR_INVALID_HANDLE);
  return found->second;
}

}  // namespace jitalloc::simulator
