// Carries exceptions across the C interface, as a status and each thread's last message.
#pragma once

#include <exception>

#include "jitalloc/jitalloc.h"

namespace jitalloc {

// Call it while handling an exception.
[[gnu::noinline]] jitalloc_status remember_failure() noexcept;

template <class Call>
jitalloc_status status_of(Call&& call) {
  try {
    call();
    return JITALLOC_OK;
  } catch (const std::exception&) {
    return remember_failure();
  }
}

// Null after a failure.
template <class Call>
auto pointer_from(Call&& call) -> decltype(call()) {
  try {
    return call();
  } catch (const std::exception&) {
    remember_failure();
    return nullptr;
  }
}

}  // namespace jitalloc
