// The whole process allocates through these, so that the library's allocations can be failed.
#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <new>

#include "jitalloc/tools/fuzz/faults.hpp"

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  void* block = nullptr;
  if (jitalloc::fuzz::Faults::fails_allocation() ||
      posix_memalign(&block, std::max(static_cast<std::size_t>(alignment), sizeof(void*)), bytes) !=
          0) {
    throw std::bad_alloc();
  }
  return block;
}

void* operator new(std::size_t bytes) {
  return operator new (bytes, std::align_val_t{alignof(std::max_align_t)});
}

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return jitalloc::fuzz::Faults::fails_allocation() ? nullptr : std::malloc(bytes);
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  std::free(block);
}
