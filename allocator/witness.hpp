// Whoever shows a pool to the world outside the process.
#pragma once

#include <string>

#include "jitalloc/allocator/diagnosis.hpp"

namespace jitalloc {

// Both are called with none of the pool's locks held.
class Witness {
 public:
  // When a stream is first seen, so that a forked child can start the threads that it did not
  // inherit.
  virtual void attend() noexcept = 0;
  // Saves what there is to know. Returns a sentence that says where, or why not.
  virtual std::string keep_evidence(const Failure& failure) = 0;

 protected:
  ~Witness() = default;
};

}  // namespace jitalloc
