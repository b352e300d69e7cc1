// Sizes and durations, read as people type them and written as people read them.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace jitalloc {

inline constexpr std::size_t KiB = std::size_t{1} << 10;
inline constexpr std::size_t MiB = std::size_t{1} << 20;
inline constexpr std::size_t GiB = std::size_t{1} << 30;
inline constexpr std::size_t TiB = std::size_t{1} << 40;

// No size may pass this, so that sums and roundings of sizes cannot wrap.
inline constexpr std::size_t kLargestSize = 16 * TiB;

constexpr std::size_t round_down(std::size_t bytes, std::size_t unit) {
  return bytes / unit * unit;
}
constexpr std::size_t round_up(std::size_t bytes, std::size_t unit) {
  return round_down(bytes + unit - 1, unit);
}
// What is left of `bytes` after `taken`, or nothing.
constexpr std::size_t less_or_zero(std::size_t bytes, std::size_t taken) {
  return bytes > taken ? bytes - taken : 0;
}

// A number of bytes, or a share of a device whose size is not known yet.
class Size {
 public:
  constexpr Size(std::size_t bytes) : bytes_(bytes) {}
  static constexpr Size percent(double share) {
    Size size(0);
    size.percent_ = share;
    return size;
  }

  [[nodiscard]] std::size_t of(std::size_t whole) const;
  [[nodiscard]] bool is_share() const { return percent_.has_value(); }
  // Reads back as the same size.
  [[nodiscard]] std::string to_string() const;
  bool operator==(const Size&) const = default;

 private:
  std::size_t bytes_;
  std::optional<double> percent_;
};

// Both throw InvalidArgument with the cause, its position and the accepted forms.
Size parse_size(std::string_view text);
std::chrono::milliseconds parse_duration(std::string_view text);

std::string format_bytes(std::size_t bytes);
std::string format_duration(std::chrono::milliseconds duration);

}  // namespace jitalloc
