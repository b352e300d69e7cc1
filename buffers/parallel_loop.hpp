// Visits each element of a shape once, in layout order, on one thread or several.
#pragma once

#include "jitalloc/buffers/executor.hpp"
#include "jitalloc/buffers/partition.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {

using Index = std::span<const std::int64_t>;

class LoopNest {
 public:
  explicit LoopNest(const Shape& shape) : shape_(shape), order_(shape.minor_to_major()) {}

  // The outer loops keep to `bounds`, the slowest first, and the inner ones run in full.
  // Calls `visit(index, offset)`, where the offset counts elements from the storage's start.
  template <class Visit>
  void run(std::span<const Interval> bounds, Visit&& visit) const {
    if (bounds.size() > order_.size())
      throw InvalidArgument("a loop has more bounds than dimensions");
    std::array<Interval, kMostDimensions> loops;  // from the innermost
    for (std::size_t level = 0; level < order_.size(); ++level) {
      const std::int64_t extent = shape_.dimensions()[order_[level]].extent;
      const std::size_t outer = order_.size() - 1 - level;
      const auto [start, size] = loops[level] =
          outer < bounds.size() ? bounds[outer] : Interval{0, extent};
      if (start < 0 || size < 0 || size > extent - start)
        throw InvalidArgument("a loop's bounds lie outside its shape");
    }
    std::array<std::int64_t, kMostDimensions> index{};
    if (order_.empty()) return void(visit(Index(), shape_.offset()));
    if (shape_.element_count() != 0)
      descend(order_.size() - 1, loops, index, shape_.offset(), visit);
  }

 private:
  template <class Visit>
  void descend(std::size_t level, const std::array<Interval, kMostDimensions>& loops,
               std::array<std::int64_t, kMostDimensions>& index, std::int64_t offset,
               Visit& visit) const {
    const std::size_t dimension = order_[level];
    const std::int64_t stride = shape_.dimensions()[dimension].stride;
    const auto [start, size] = loops[level];
    for (std::int64_t at = start; at < start + size; ++at) {
      index[dimension] = at;
      if (level == 0) {
        visit(Index(index.data(), order_.size()), offset + at * stride);
      } else {
        descend(level - 1, loops, index, offset + at * stride, visit);
      }
    }
  }

  Shape shape_;
  std::vector<std::size_t> order_;
};

struct LoopOptions {
  Executor executor;
  // Fewer elements than this are not worth another thread.
  std::size_t grain = 16384;
};

// Calls `visit(bounds)` for each part. Small work is one part, on the calling thread.
template <class Visit>
void parallel_for_parts(const Shape& shape, const LoopOptions& options, Visit&& visit) {
  // Several parts to a thread, so that one that starts late or runs slowly delays nobody.
  constexpr std::size_t kPartsPerThread = 8;
  constexpr std::size_t kMostParts = 1 << 16;
  const std::size_t parts =
      std::min({shape.element_count() / std::max<std::size_t>(options.grain, 1),
                options.executor.threads * kPartsPerThread, kMostParts});
  if (parts < 2 || options.executor.threads < 2) return void(visit(std::span<const Interval>()));
  const Partition partition(shape, assign_partitions(shape, static_cast<std::int64_t>(parts)));
  run_tasks(options.executor, partition.size(), [&](std::size_t part) { visit(partition[part]); });
}

// Calls `visit(index, offset)` for each element, from several threads at once.
template <class Visit>
void parallel_for_each(const Shape& shape, Visit&& visit, const LoopOptions& options = {}) {
  const LoopNest nest(shape);
  parallel_for_parts(shape, options,
                     [&](std::span<const Interval> bounds) { nest.run(bounds, visit); });
}

}  // namespace jitalloc
