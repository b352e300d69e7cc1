// A pool's statistics in PyTorch's terms. They cover the whole pool, whichever library allocated.
#pragma once

#include <mutex>

#include "jitalloc/adapters/pytorch/release.hpp"

namespace jitalloc::pytorch {

using c10::CachingAllocator::Stat;

class Counters {
 public:
  struct Reading {
    Stat blocks;
    Stat live_bytes;
    Stat pages;
    Stat physical_bytes;
    Stat trapped_bytes;
    std::int64_t refusals = 0;
  };

  explicit Counters(Pool& memory) : pool_(memory) {}

  // The peaks of bytes that are live or physical are exact. The others are the most ever read.
  Reading read();
  void reset_totals();
  void reset_peaks();

 private:
  Pool& pool_;
  std::mutex mutex_;
  Reading at_reset_;
  std::array<std::int64_t, 3> peaks_seen_{};
};

void add_to(caching::DeviceStats& stats, const Counters::Reading& reading);

}  // namespace jitalloc::pytorch
