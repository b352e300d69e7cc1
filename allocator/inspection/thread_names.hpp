// Names threads as `top -H` and a debugger do.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "jitalloc/locking/thread_id.hpp"

namespace jitalloc {

class ThreadNames {
 public:
  // "4711 (python)". The first call asks the kernel about every thread.
  std::string operator()(ThreadId thread);

 private:
  std::optional<std::map<ThreadId, std::string>> names_;
};

}  // namespace jitalloc
