// The errors that jitalloc throws. The C API turns each into its status code and message.
#pragma once

#include <stdexcept>
#include <string>

namespace jitalloc {

enum class ErrorCode {
  invalid_argument = 1,
  out_of_memory = 2,
  bad_setting = 3,
  device_failure = 4,
  unavailable = 5,
  lock_order = 7,
  timed_out = 8,
  retry = 9,
};

class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

template <ErrorCode Code>
class ErrorOf : public Error {
 public:
  explicit ErrorOf(const std::string& message) : Error(Code, message) {}
};

// The caller's mistake, such as a double free. Nothing was changed.
using InvalidArgument = ErrorOf<ErrorCode::invalid_argument>;
using BadSetting = ErrorOf<ErrorCode::bad_setting>;
// The driver or the kernel refused a call, for a reason other than a lack of memory.
using DeviceFailure = ErrorOf<ErrorCode::device_failure>;
// The GPU cannot be used from a forked child, or once the process has begun to exit.
using Unavailable = ErrorOf<ErrorCode::unavailable>;

// Taking the lock could deadlock. Nothing was taken.
using LockOrderError = ErrorOf<ErrorCode::lock_order>;
using TimedOut = ErrorOf<ErrorCode::timed_out>;
// Threads are waiting for each other's memory. This one must release its accesses and try again.
using Retry = ErrorOf<ErrorCode::retry>;

// A validator found a structure that breaks its own rules: a bug in jitalloc.
class Corruption : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

inline void ensure(bool holds, const char* invariant) {
  if (!holds) throw Corruption(std::string("broken invariant: ") + invariant);
}

}  // namespace jitalloc
