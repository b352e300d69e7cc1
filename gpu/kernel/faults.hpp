// Mistakes that kernels make, kept in device memory for the host to read.
#pragma once

#include "jitalloc/gpu/kernel/simt.hpp"

namespace jitalloc::kernel {

enum class Fault : u32 { none, double_free, foreign_pointer, unlock_by_non_owner, no_such_lock };

struct FaultLog {
  JITALLOC_KERNEL_CODE void report(Fault fault, u64 about) {
    if (fetch_add(count, 1U) != 0) return;
    first = fault;
    subject = about;
  }

  u32 count;
  Fault first;
  u64 subject;  // the first one's pointer or lock
};

}  // namespace jitalloc::kernel
