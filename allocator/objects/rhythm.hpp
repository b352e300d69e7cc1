// Guesses when an object is next used, from the gaps between its last uses. Models sweep their
// layers again and again, where evicting the least recently used misses every time.
#pragma once

#include <array>
#include <cstdint>

namespace jitalloc {

// Time counts accesses, and may wrap.
class Rhythm {
 public:
  void note_use(std::uint32_t now) noexcept { uses_[count_++ % kKept] = now; }

  // How far off the next use is. One that is overdue counts as far off as it is late.
  [[nodiscard]] std::uint32_t distance(std::uint32_t now) const noexcept;

 private:
  static constexpr std::uint32_t kKept = 8;

  // 0 is the latest.
  [[nodiscard]] std::uint32_t use(std::uint32_t age) const noexcept {
    return uses_[(count_ - 1 - age) % kKept];
  }
  [[nodiscard]] std::int64_t gap(std::uint32_t age) const noexcept {
    return use(age) - use(age + 1);
  }
  [[nodiscard]] std::int64_t next_gap() const noexcept;

  std::array<std::uint32_t, kKept> uses_{};
  std::uint32_t count_ = 0;
};

}  // namespace jitalloc
