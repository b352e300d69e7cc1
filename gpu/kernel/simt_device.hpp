// simt.hpp on a GPU, from sm_70 on: a thread that waits must not stop the rest of its warp.
#pragma once

#include <cuda/atomic>

namespace jitalloc::kernel {

namespace order = cuda::std;

template <class Word>
__device__ cuda::atomic_ref<Word, cuda::thread_scope_device> atomic(Word& word) {
  __builtin_assume(__isGlobal(&word));
  return cuda::atomic_ref<Word, cuda::thread_scope_device>(word);
}

// These read the hardware each time. The compiler would otherwise keep their results in registers
// all the way through an allocation.
#define JITALLOC_READ_TRIPLE(name, into)                                                       \
  asm volatile("mov.u32 %0, %%" name ".x; mov.u32 %1, %%" name ".y; mov.u32 %2, %%" name ".z;" \
               : "=r"(into.x), "=r"(into.y), "=r"(into.z))

__device__ inline BlockName this_block() {
  u64 grid = 0;
  Triple index;
  Triple extents;
  asm volatile("mov.u64 %0, %%gridid;" : "=l"(grid));
  JITALLOC_READ_TRIPLE("ctaid", index);
  JITALLOC_READ_TRIPLE("nctaid", extents);
  return {grid, linear_index(index, extents)};
}

__device__ inline u32 index_in_block() {
  Triple index;
  Triple extents;
  JITALLOC_READ_TRIPLE("tid", index);
  JITALLOC_READ_TRIPLE("ntid", extents);
  return static_cast<u32>(linear_index(index, extents));
}

#undef JITALLOC_READ_TRIPLE

__device__ inline Group gather(const void* key) {
  const u32 members = __match_any_sync(__activemask(), reinterpret_cast<unsigned long long>(key));
  const u32 lanes_below = (1U << index_in_block() % 32) - 1;
  return {static_cast<u32>(__popc(members & lanes_below)), static_cast<u32>(__popc(members)),
          members};
}

// Gives rank 0's value to all, and makes what it wrote visible to them. Once for each group.
__device__ inline u64 share(Group group, u64 value) {
  __syncwarp(group.members);
  return __shfl_sync(group.members, static_cast<unsigned long long>(value),
                     __ffs(static_cast<int>(group.members)) - 1);
}

__device__ inline void sleep_for(u32 nanoseconds) { __nanosleep(nanoseconds); }

// Both give 32 for 0.
__device__ inline u32 leading_zeros(u32 word) {
  return static_cast<u32>(__clz(static_cast<int>(word)));
}
__device__ inline u32 trailing_zeros(u32 word) { return leading_zeros(__brev(word)); }

}  // namespace jitalloc::kernel
