// simt.hpp on CPU threads.
#pragma once

#include <atomic>
#include <bit>
#include <thread>

namespace jitalloc::kernel {

namespace order = std;

template <class Word>
JITALLOC_KERNEL_CODE std::atomic_ref<Word> atomic(Word& word) {
  if (HostThread::current != nullptr) HostThread::current->step();
  return std::atomic_ref(word);
}

JITALLOC_KERNEL_CODE inline BlockName this_block() {
  const auto own_address = reinterpret_cast<std::uintptr_t>(&HostThread::current);
  return HostThread::current != nullptr ? HostThread::current->block : BlockName{0, own_address};
}

JITALLOC_KERNEL_CODE inline u32 index_in_block() {
  return HostThread::current != nullptr ? HostThread::current->index_in_block : 0;
}

JITALLOC_KERNEL_CODE inline Group gather(const void* key) {
  return HostThread::current != nullptr ? HostThread::current->gather(key) : Group{};
}

JITALLOC_KERNEL_CODE inline u64 share(Group group, u64 value) {
  return group.size != 1 ? HostThread::current->share(group, value) : value;
}

JITALLOC_KERNEL_CODE inline void sleep_for(u32 /*nanoseconds*/) {
  HostThread::current != nullptr ? HostThread::current->back_off() : std::this_thread::yield();
}

JITALLOC_KERNEL_CODE inline u32 leading_zeros(u32 word) {
  return static_cast<u32>(std::countl_zero(word));
}
JITALLOC_KERNEL_CODE inline u32 trailing_zeros(u32 word) {
  return static_cast<u32>(std::countr_zero(word));
}

}  // namespace jitalloc::kernel
