// Sleeping on a word, in the kernel or under a test's scheduler.
#pragma once

#include <atomic>
#include <cstdint>

#include "jitalloc/locking/scheduler.hpp"

namespace jitalloc {

// Sleeps while the word is `seen`. The kernel's sleep also ends after `longest`, for callers whose
// wakers use no fence and so can miss a thread that is just falling asleep.
void sleep_on(const std::atomic<std::uint32_t>& word, std::uint32_t seen, Deadline deadline,
              Clock::duration longest) noexcept;
void wake_sleepers(const std::atomic<std::uint32_t>& word, int most) noexcept;

}  // namespace jitalloc
