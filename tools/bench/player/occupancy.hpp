// Checks, on the null GPU, that live blocks are mapped, aligned and disjoint in physical memory.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>

namespace jitalloc::bench {

// The null GPU's own calls are looked up, since the player also runs on a real driver.
void* null_gpu_symbol(const char* name);
#define JITALLOC_NULL_GPU(name) reinterpret_cast<decltype(&(name))>(null_gpu_symbol(#name))

class Occupancy {
 public:
  // Both throw Corruption.
  void claim(const void* block, std::uint64_t bytes);
  void release(const void* block, std::uint64_t bytes);

 private:
  struct Claim {
    std::uint64_t end;
    std::uint64_t mapping;
  };

  template <class Visit>
  static void for_each_extent(const void* block, std::uint64_t bytes, Visit visit);

  std::mutex mutex_;
  std::map<std::uint64_t, Claim> claims_;
};

}  // namespace jitalloc::bench
