// The little that kernel code asks of its threads, so that one source runs on a GPU under nvcc
// and on CPU threads under any compiler.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define JITALLOC_KERNEL_CODE __host__ __device__
#else
#define JITALLOC_KERNEL_CODE
#endif

// Every kernel that allocates pays for the registers of the slow paths, so they are kept lean.
#ifdef __CUDA_ARCH__
#define JITALLOC_ROLLED _Pragma("unroll 1")
#else
#define JITALLOC_ROLLED
#endif

namespace jitalloc::kernel {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

// Distinct across the blocks of a 3-D grid, and across kernels that run at the same time.
struct BlockName {
  u64 grid = 0;
  u64 block = 0;
};

struct Triple {
  u32 x = 1;
  u32 y = 1;
  u32 z = 1;
};

JITALLOC_KERNEL_CODE constexpr u64 linear_index(Triple index, Triple extents) {
  return (u64{index.z} * extents.y + index.y) * extents.x + index.x;
}

// Threads of one warp that have reached the same call with the same key. Rank 0 acts for them.
struct Group {
  u32 rank = 0;
  u32 size = 1;
  u32 members = 0;
};

// Stands for a GPU thread on the CPU. A thread that has none is a block of its own.
class HostThread {
 public:
  static inline thread_local HostThread* current = nullptr;

  virtual Group gather(const void* key) = 0;
  virtual u64 share(Group group, u64 value) = 0;
  // Comes before each atomic operation.
  virtual void step() = 0;
  virtual void back_off() = 0;

  BlockName block;
  u32 index_in_block = 0;

 protected:
  ~HostThread() = default;
};

}  // namespace jitalloc::kernel

#ifdef __CUDA_ARCH__
#include "jitalloc/gpu/kernel/simt_device.hpp"
#else
#include "jitalloc/gpu/kernel/simt_host.hpp"
#endif

namespace jitalloc::kernel {

// Each has device scope. Those that only read or write are relaxed unless their name says more.

template <class Word>
JITALLOC_KERNEL_CODE Word load(Word& word) {
  return atomic(word).load(order::memory_order_relaxed);
}

template <class Word>
JITALLOC_KERNEL_CODE Word load_acquire(Word& word) {
  return atomic(word).load(order::memory_order_acquire);
}

template <class Word>
JITALLOC_KERNEL_CODE void store(Word& word, Word value) {
  atomic(word).store(value, order::memory_order_relaxed);
}

template <class Word>
JITALLOC_KERNEL_CODE void store_release(Word& word, Word value) {
  atomic(word).store(value, order::memory_order_release);
}

template <class Word>
JITALLOC_KERNEL_CODE Word exchange(Word& word, Word value) {
  return atomic(word).exchange(value, order::memory_order_acq_rel);
}

template <class Word>
JITALLOC_KERNEL_CODE Word fetch_add(Word& word, Word value) {
  return atomic(word).fetch_add(value, order::memory_order_acq_rel);
}

template <class Word>
JITALLOC_KERNEL_CODE bool replace(Word& word, Word expected, Word value) {
  return atomic(word).compare_exchange_strong(expected, value, order::memory_order_acq_rel,
                                              order::memory_order_relaxed);
}

// Both return those of the bits that were set before.
JITALLOC_KERNEL_CODE inline u32 set_bits(u32& word, u32 bits) {
  return atomic(word).fetch_or(bits, order::memory_order_acquire) & bits;
}
JITALLOC_KERNEL_CODE inline u32 clear_bits(u32& word, u32 bits) {
  return atomic(word).fetch_and(~bits, order::memory_order_release) & bits;
}

JITALLOC_KERNEL_CODE constexpr u32 least(u32 one, u32 other) { return one < other ? one : other; }

// The same number. What is worked out from it is worked out here, and not kept in a register
// from before the enclosing loops.
JITALLOC_KERNEL_CODE inline u32 afresh(u32 number) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(number));
#endif
  return number;
}

// Waits a little longer each time.
class Backoff {
 public:
  JITALLOC_KERNEL_CODE void pause() { sleep_for(nanoseconds_ = least(2 * nanoseconds_, 4096)); }

 private:
  u32 nanoseconds_ = 16;
};

}  // namespace jitalloc::kernel
