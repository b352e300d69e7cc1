// Whoever holds some of a pool's blocks, and can give them up when it runs short.
#pragma once

#include <cstddef>

#include "jitalloc/allocator/statistics.hpp"

namespace jitalloc {

class Relief {
 public:
  // Called inside an allocation that does not fit, with none of the pool's locks held.
  // Returns whether it freed anything.
  virtual bool relieve(std::size_t requested_bytes, const Statistics& pool) noexcept = 0;

 protected:
  ~Relief() = default;
};

}  // namespace jitalloc
