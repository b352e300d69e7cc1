// Disjoint address ranges that merge when they touch, in a B+ tree. Each branch knows the longest
// range under it, so the lowest range that fits is found in logarithmic time.
#pragma once

#include <optional>

#include "jitalloc/allocator/ranges/range_node.hpp"

namespace jitalloc {

class RangeSet {
 public:
  RangeSet() : root_(RangeNode::create()) {}
  RangeSet(const RangeSet&) = delete;
  RangeSet& operator=(const RangeSet&) = delete;
  ~RangeSet();

  // Cuts `bytes` from the front of the lowest range that is long enough. 0 if none is.
  Address take_lowest(std::size_t bytes) noexcept;
  // A merged range bears the later stamp. Returns its length.
  std::size_t insert(Range range, Stamp stamp = kSettled);
  // The part must lie within one range.
  StampedRange remove(Range part);

  // The lowest range of at least `min_bytes` that ends above `from`.
  [[nodiscard]] std::optional<StampedRange> next(Address from, std::size_t min_bytes = 1) const;
  [[nodiscard]] std::optional<StampedRange> containing(Address address) const;
  // In address order. The visitor must not change this set.
  template <class Visit>
  void for_each(std::size_t min_bytes, Visit&& visit) const {
    visit_node(root_, height_, min_bytes, visit);
  }

  // Moves in all of `other`, as settled. No stamp there is later than `newest`. The time taken
  // follows the smaller of the two sets.
  void absorb(RangeSet& other, Stamp newest);

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  void validate() const;

 private:
  using Entry = RangeNode::Entry;
  static constexpr std::size_t kMostLevels = 16;

  struct Step {
    RangeNode* node;
    Entry* entry;
  };
  using Path = std::array<Step, kMostLevels>;  // from the leaf up

  // To the first range that ends at or above `address`, or to the last leaf's sentinel.
  void seek(Path& path, Address address) const noexcept;
  // Onward from `path[level]` to the first range of at least `bytes`.
  bool seek_fit(Path& path, std::size_t level, std::size_t bytes) const noexcept;
  void raise_bounds(Path& path, Address end, std::size_t bytes) const noexcept;
  void erase(Path& path) noexcept;

  [[gnu::noinline]] std::size_t insert_slow(Range range, Stamp stamp);
  void split_towards(Address address);
  [[gnu::noinline]] void rebalance(Path& path) noexcept;
  void clear() noexcept;

  [[nodiscard]] StampedRange read(const Entry& entry) const noexcept {
    return {{entry.start(), entry.bytes}, less_or_zero(entry.stamp, stamp_origin_)};
  }

  template <class Visit>
  void visit_node(RangeNode* node, std::size_t level, std::size_t min_bytes, Visit& visit) const {
    for (const Entry& entry : *node) {
      if (entry.bytes < min_bytes) continue;
      level == 0 ? void(visit(read(entry))) : visit_node(entry.child, level - 1, min_bytes, visit);
    }
  }

  RangeNode* root_;
  std::size_t height_ = 0;
  std::size_t size_ = 0;
  Stamp stamp_origin_ = 0;  // stamps are stored on top of this, so raising it settles them all
};

inline void RangeSet::seek(Path& path, Address address) const noexcept {
  RangeNode* node = root_;
  for (std::size_t level = height_;; --level) {
    Entry* entry = node->first_reaching(address);
    if (level == 0) {
      path[0] = {node, entry};
      return;
    }
    if (entry == node->end()) --entry;
    path[level] = {node, entry};
    node = entry->child;
  }
}

inline bool RangeSet::seek_fit(Path& path, std::size_t level, std::size_t bytes) const noexcept {
  auto [node, entry] = path[level];
  for (;;) {
    entry = RangeNode::first_fitting(entry, bytes);
    if (entry != node->end()) [[likely]] {
      path[level] = {node, entry};
      if (level == 0) return true;
      --level;
      node = entry->child;
      entry = node->begin();
    } else {
      if (level == height_) return false;
      // Taking from a range leaves the bounds above it too high. They are mended when they mislead.
      ++level;
      *path[level].entry = node->summary();
      node = path[level].node;
      entry = path[level].entry + 1;
    }
  }
}

inline void RangeSet::raise_bounds(Path& path, Address end, std::size_t bytes) const noexcept {
  for (std::size_t level = 1; level <= height_; ++level) {
    Entry& branch = *path[level].entry;
    branch.end = std::max(branch.end, end);
    branch.bytes = std::max(branch.bytes, bytes);
  }
}

inline void RangeSet::erase(Path& path) noexcept {
  const auto [leaf, entry] = path[0];
  leaf->erase(entry);
  --size_;
  if (height_ != 0 && (entry == leaf->end() || leaf->count < RangeNode::kCapacity / 4))
      [[unlikely]] {
    rebalance(path);
  }
}

inline Address RangeSet::take_lowest(std::size_t bytes) noexcept {
  Path path;
  path[height_] = {root_, root_->begin()};
  if (!seek_fit(path, height_, bytes)) return 0;
  Entry& found = *path[0].entry;
  const Address start = found.start();
  found.bytes -= bytes;
  if (found.bytes == 0) erase(path);
  return start;
}

inline std::size_t RangeSet::insert(Range range, Stamp stamp) {
  Path path;
  seek(path, range.start);
  const auto [leaf, entry] = path[0];
  const bool joins_below = entry->end == range.start;
  Entry* const above = joins_below ? entry + 1 : entry;
  const bool joins_above = above->start() == range.end();

  if (!joins_below && !joins_above) {
    if (leaf->count == RangeNode::kCapacity) [[unlikely]]
      return insert_slow(range, stamp);
    leaf->insert(entry, {range.end(), range.bytes, {stamp + stamp_origin_}});
    ++size_;
    raise_bounds(path, range.end(), range.bytes);
    return range.bytes;
  }
  // The neighbour above may be in the next leaf.
  if (height_ != 0 && above == leaf->end()) [[unlikely]]
    return insert_slow(range, stamp);

  Entry& merged = joins_above ? *above : *entry;
  const Address start = joins_below ? entry->start() : range.start;
  if (!joins_above) merged.end = range.end();
  const std::size_t bytes = merged.bytes = merged.end - start;
  merged.stamp = std::max({merged.stamp, entry->stamp, stamp + stamp_origin_});
  raise_bounds(path, merged.end, bytes);
  if (joins_below && joins_above) erase(path);
  return bytes;
}

}  // namespace jitalloc
