// Cuts a shape into parts for threads, along its slowest dimensions.
#pragma once

#include "jitalloc/buffers/shape.hpp"

namespace jitalloc {

// How many parts each of the slowest dimensions gets, the slowest first. They come to at most
// `target`, and use as few dimensions as can reach it.
std::vector<std::int64_t> assign_partitions(const Shape& shape, std::int64_t target);

struct Interval {
  bool operator==(const Interval&) const = default;

  std::int64_t start = 0;
  std::int64_t size = 0;
};

// Along each dimension, the parts' sizes differ by at most one.
class Partition {
 public:
  // Throws InvalidArgument for more counts than dimensions, or a count outside 1 to its extent.
  Partition(const Shape& shape, Numbers counts);

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  // The part's bounds in the partitioned dimensions, the slowest first. The last varies fastest.
  [[nodiscard]] std::vector<Interval> operator[](std::size_t part) const;

 private:
  struct Cut {
    std::int64_t extent;
    std::int64_t count;
  };

  std::vector<Cut> cuts_;
  std::size_t size_ = 1;
};

}  // namespace jitalloc
