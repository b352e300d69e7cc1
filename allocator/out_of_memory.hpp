// The error for a request that does not fit. It says where every byte of the limit is.
#pragma once

#include "jitalloc/allocator/diagnosis.hpp"
#include "jitalloc/allocator/statistics.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {

enum class Refusal { does_not_fit, deadline_passed, cancelled, deadlock };

class OutOfMemory : public Error {
 public:
  OutOfMemory(std::size_t requested_bytes, Refusal refusal, Statistics statistics);
  OutOfMemory(const OutOfMemory& unexplained, const Verdict& verdict, const std::string& message);

  [[nodiscard]] std::size_t requested_bytes() const noexcept { return requested_bytes_; }
  [[nodiscard]] Refusal refusal() const noexcept { return refusal_; }
  [[nodiscard]] const Statistics& statistics() const noexcept { return *statistics_; }

  [[nodiscard]] Cause cause() const noexcept { return cause_; }

 private:
  std::size_t requested_bytes_;
  Refusal refusal_;
  Cause cause_ = Cause::demand;
  std::shared_ptr<const Statistics> statistics_;  // shared, so that copying cannot throw
};

}  // namespace jitalloc
