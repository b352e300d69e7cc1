// Roughly which addresses were freed lately. A page that is free now was in use lately only if
// it is among them, so idle pages are told apart for one store in each free.
#pragma once

#include <array>
#include <bit>

#include "jitalloc/allocator/ranges/range.hpp"

namespace jitalloc {

class Activity {
 public:
  explicit Activity(Range addresses)
      : base_(addresses.start), shift_(std::bit_width((addresses.bytes - 1) / kStretches)) {}

  void note(Range freed) noexcept {
    Address& reach = reach_[stretch_of(freed.start)];
    reach = std::max(reach, freed.end());
  }

  // Moves in what `other` has noted.
  void absorb(Activity& other) noexcept {
    for (std::size_t i = 0; i < kStretches; ++i) reach_[i] = std::max(reach_[i], other.reach_[i]);
    other.reach_ = {};
  }

  // May say yes for an untouched range that lies just below a touched one.
  [[nodiscard]] bool touches(Range range) const noexcept {
    return std::any_of(reach_.begin(), reach_.begin() + stretch_of(range.end() - 1) + 1,
                       [&](Address reach) { return reach > range.start; });
  }

 private:
  static constexpr std::size_t kStretches = 256;

  [[nodiscard]] std::size_t stretch_of(Address address) const noexcept {
    return (address - base_) >> shift_;
  }

  Address base_;
  std::size_t shift_;
  std::array<Address, kStretches> reach_{};  // the highest end among ranges that start in each
};

}  // namespace jitalloc
