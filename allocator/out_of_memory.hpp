// The error for a request that does not fit. It says where every byte of the limit is.
#pragma once

#include "jitalloc/allocator/statistics.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {

enum class Refusal { does_not_fit, deadline_passed, cancelled };

class OutOfMemory : public Error {
 public:
  OutOfMemory(std::size_t requested_bytes, Refusal refusal, Statistics statistics);

  [[nodiscard]] std::size_t requested_bytes() const noexcept { return requested_bytes_; }
  [[nodiscard]] Refusal refusal() const noexcept { return refusal_; }
  [[nodiscard]] const Statistics& statistics() const noexcept { return *statistics_; }

 private:
  std::size_t requested_bytes_;
  Refusal refusal_;
  std::shared_ptr<const Statistics> statistics_;  // shared, so that copying cannot throw
};

}  // namespace jitalloc
