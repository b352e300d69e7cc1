// What happens when a stream's own lane cannot serve it: each step reaches further and costs more.
#pragma once

#include <stop_token>

#include "jitalloc/allocator/paths/pool_state.hpp"
#include "jitalloc/allocator/paths/request.hpp"

namespace jitalloc {

struct Patience {
  Deadline deadline;
  std::stop_token stop;
};

// These throw OutOfMemory. The caller holds no lock.

[[gnu::noinline]] [[noreturn]] void refuse_at_once(PoolState& pool, std::size_t bytes,
                                                   Stream stream);
// `lane` is the request's own, if the caller found it. Waits for queued work, but not for frees.
[[gnu::noinline]] Address allocate_slow(PoolState& pool, Lane* lane, Request request);
// Takes its turn among others who wait, and looks again until the deadline.
Address allocate_patiently(PoolState& pool, const Request& request, const Patience& patience);

}  // namespace jitalloc
