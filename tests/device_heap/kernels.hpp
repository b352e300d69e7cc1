// The tests' kernels. launch_on_cpu.cpp and launch_on_gpu.cu each run this one source.
#pragma once

#include "jitalloc/gpu/kernel/heap.hpp"

namespace jitalloc::kernel::test {

struct Dice {
  JITALLOC_KERNEL_CODE u32 below(u32 end) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return static_cast<u32>(state >> 33) % end;
  }

  // Spread evenly over the doublings.
  JITALLOC_KERNEL_CODE u32 size(u32 fewest, u32 doublings) {
    const u32 floor = fewest << below(doublings + 1);
    return doublings == 0 ? floor : floor / 2 + 1 + below(floor / 2);
  }

  u64 state;
};

struct Tally {
  u64 blocks;
  u64 bytes;
  u64 errors;
  u64 counter;  // guarded by whichever lock is under test
  u64 inside;
};

// Swaps blocks with every other thread through a table. A block holds its size at both ends.
struct Churn {
  JITALLOC_KERNEL_CODE void operator()(u64 thread) const {
    Dice dice{thread + 1};
    u64 made = 0;
    for (u32 round = 0; round < rounds; ++round) {
      const u32 words =
          (dice.below(512) == 0 ? dice.size(16, most_doublings) : dice.size(16, 6)) / 8;
      auto* const fresh = static_cast<u64*>(heap.malloc(std::size_t{words} * 8));
      if (fresh != nullptr)
        fresh[0] = fresh[words - 1] = reinterpret_cast<u64>(fresh) << 20 | words;
      made += fresh != nullptr ? 1 : 0;
      auto* const old =
          reinterpret_cast<u64*>(exchange(table[dice.below(slots)], reinterpret_cast<u64>(fresh)));
      if (old == nullptr) continue;
      if (old[0] >> 20 != reinterpret_cast<u64>(old) << 20 >> 20 ||
          old[(old[0] & 0xfffff) - 1] != old[0])
        fetch_add(tally->errors, u64{1});
      heap.free(old);
    }
    fetch_add(tally->blocks, made);
  }

  Heap heap;
  u64* table;
  u32 slots;
  u32 rounds;
  u32 most_doublings;
  Tally* tally;
};

// Each thread allocates until it is first refused, and chains its blocks from its own slot.
struct Fill {
  JITALLOC_KERNEL_CODE void operator()(u64 thread) const {
    Dice dice{thread + 1};
    for (;;) {
      const u32 bytes = dice.size(fewest, doublings);
      auto* const block = static_cast<u64*>(heap.malloc(bytes));
      if (block == nullptr) return;
      *block = table[thread];
      table[thread] = reinterpret_cast<u64>(block);
      fetch_add(tally->bytes, u64{bytes});
      fetch_add(tally->blocks, u64{1});
    }
  }

  Heap heap;
  u64* table;
  u32 fewest;
  u32 doublings;
  Tally* tally;
};

// Frees every `step`th block of another thread's chain.
struct Drain {
  JITALLOC_KERNEL_CODE void operator()(u64 thread) const {
    u64* link = &table[thread ^ 1];
    for (u32 seen = 0; *link != 0; ++seen) {
      auto* const block = reinterpret_cast<u64*>(*link);
      if (seen % step != 0) {
        link = block;
        continue;
      }
      *link = *block;
      heap.free(block);
    }
  }

  Heap heap;
  u64* table;
  u32 step;
};

enum class Mistake { free_twice, free_inside, free_foreign, ask_too_much };

struct Misuse {
  JITALLOC_KERNEL_CODE void operator()(u64 thread) const {
    if (thread != 0) return;
    auto* const block =
        static_cast<char*>(heap.malloc(mistake == Mistake::ask_too_much ? ~std::size_t{0} : bytes));
    if (mistake == Mistake::free_inside) heap.free(block + bytes / 2);
    heap.free(block);
    if (mistake == Mistake::free_twice) heap.free(block);
    if (mistake == Mistake::free_foreign) heap.free(foreign);
  }

  Heap heap;
  Mistake mistake;
  u32 bytes;
  void* foreign;
};

// Counts with plain loads and stores, in branches that diverge, so only exclusion keeps it right.
struct CountExclusively {
  JITALLOC_KERNEL_CODE void operator()(u64 thread) const {
    for (u32 round = 0; round < rounds; ++round) {
      if ((thread + round) % 3 == 0) {
        mutex.lock_exclusively(0);
        ++tally->counter;
        mutex.unlock_exclusively(0);
      } else {
        const auto [first, rank] =
            mutex.exclusively(0, [this](u32 size) { return (tally->counter += size) - size; });
        fetch_add(tally->bytes, first + rank + 1);
      }
    }
  }

  BlockMutex mutex;
  u32 rounds;
  Tally* tally;
};

// Threads of one block enter together, twice over. No thread of another block may be inside.
struct EnterByBlock {
  JITALLOC_KERNEL_CODE void operator()(u64 /*thread*/) const {
    const u64 own = (this_block().grid << 20) + this_block().block + 1;
    mutex.lock(0);
    if (!mutex.try_lock(0) || mutex.try_lock_exclusively(0)) fetch_add(tally->errors, u64{1});
    store(tally->inside, own);
    sleep_for(100);
    mutex.unlock(0);
    if (load(tally->inside) != own) fetch_add(tally->errors, u64{1});
    mutex.unlock(0);
    fetch_add(tally->blocks, u64{1});
  }

  BlockMutex mutex;
  Tally* tally;
};

enum class LockCall { lock, try_lock, unlock, lock_exclusively, unlock_exclusively };

// One call from one thread. The counter gets its result.
struct CallLock {
  JITALLOC_KERNEL_CODE void operator()(u64 thread) const {
    if (thread != 0) return;
    if (call == LockCall::lock) tally->counter = mutex.lock(index) ? 1 : 0;
    if (call == LockCall::try_lock) tally->counter = mutex.try_lock(index) ? 1 : 0;
    if (call == LockCall::lock_exclusively) mutex.lock_exclusively(index);
    if (call == LockCall::unlock) mutex.unlock(index);
    if (call == LockCall::unlock_exclusively) mutex.unlock_exclusively(index);
  }

  BlockMutex mutex;
  LockCall call;
  u32 index;
  Tally* tally;
};

extern const u32 kThreadsInBlock;
extern const bool kOnGpu;

// Returns once the kernel has ended.
template <class Kernel>
void launch(Triple blocks, const Kernel& kernel);

#define JITALLOC_INSTANTIATE_LAUNCHES                    \
  template void launch(Triple, const Churn&);            \
  template void launch(Triple, const Fill&);             \
  template void launch(Triple, const Drain&);            \
  template void launch(Triple, const Misuse&);           \
  template void launch(Triple, const CountExclusively&); \
  template void launch(Triple, const EnterByBlock&);     \
  template void launch(Triple, const CallLock&);

}  // namespace jitalloc::kernel::test
