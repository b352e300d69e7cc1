#include "jitalloc/allocator/ranges/range_set.hpp"

#include <memory>
#include <utility>

#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

using NodePointer = std::unique_ptr<RangeNode, decltype(&RangeNode::destroy)>;

NodePointer make_node() { return {RangeNode::create(), &RangeNode::destroy}; }

void destroy_children(RangeNode& node, std::size_t level) noexcept {
  if (level == 0) return;
  for (const RangeNode::Entry& entry : node) {
    destroy_children(*entry.child, level - 1);
    RangeNode::destroy(entry.child);
  }
}

void validate_node(RangeNode& node, std::size_t level) {
  ensure(node.count <= RangeNode::kCapacity, "a node is within its capacity");
  const auto is_sentinel = [](const RangeNode::Entry& entry) {
    return entry.end == RangeNode::kSentinel.end && entry.start() == 0;
  };
  ensure(std::all_of(node.end(), node.entries.data() + node.entries.size(), is_sentinel),
         "a node ends in sentinels");
  if (level == 0) return;
  for (const RangeNode::Entry& entry : node) {
    ensure(entry.child->count != 0, "only the root may be empty");
    validate_node(*entry.child, level - 1);
    ensure(entry.end == entry.child->summary().end, "a branch knows its last end");
    ensure(entry.bytes >= entry.child->summary().bytes, "a branch bounds its longest range");
  }
}

}  // namespace

RangeSet::~RangeSet() {
  clear();
  RangeNode::destroy(root_);
}

void RangeSet::clear() noexcept {
  destroy_children(*root_, height_);
  std::fill(root_->begin(), root_->end(), RangeNode::kSentinel);
  root_->count = 0;
  height_ = 0;
  size_ = 0;
}

std::size_t RangeSet::insert_slow(Range range, Stamp stamp) {
  Path path;
  seek(path, range.start);
  if (path[0].entry->end == range.start) {
    const StampedRange below = read(*path[0].entry);
    erase(path);
    return insert(Range::between(below.start, range.end()), std::max(stamp, below.stamp));
  }
  split_towards(range.start);
  return insert(range, stamp);
}

// Splits the highest full node of those directly above the address's leaf. Each call leaves a
// whole tree, and repeated calls make room in the leaf.
void RangeSet::split_towards(Address address) {
  Path path;
  seek(path, address);
  std::size_t level = 0;
  while (level < height_ && path[level + 1].node->count == RangeNode::kCapacity) ++level;

  NodePointer upper = make_node();
  if (level == height_) {
    RangeNode* const root = make_node().release();
    root->insert(root->begin(), root_->summary());
    root_ = root;
    path[++height_] = {root, root->begin()};
  }
  const auto [node, entry] = path[level];
  // Ranges often arrive in rising order, and even halves would then stay half empty for good.
  const bool appending = entry >= node->end() - 2;
  upper->append_from(*node, node->begin() + RangeNode::kCapacity * (appending ? 3 : 2) / 4);
  const auto [parent, branch] = path[level + 1];
  *branch = node->summary();
  parent->insert(branch + 1, upper.release()->summary());
}

void RangeSet::rebalance(Path& path) noexcept {
  for (std::size_t level = 0; level < height_; ++level) {
    RangeNode* const node = path[level].node;
    const auto [parent, branch] = path[level + 1];
    if (node->count == 0) {
      RangeNode::destroy(node);
      parent->erase(branch);
      continue;
    }
    branch->end = node->last().end;
    if (parent->count < 2) continue;
    Entry* const lower = branch == parent->begin() ? branch : branch - 1;
    RangeNode* const upper = (lower + 1)->child;
    if (lower->child->count + upper->count <= RangeNode::kCapacity * 3 / 4) {
      lower->child->append_from(*upper, upper->begin());
      *lower = lower->child->summary();
      RangeNode::destroy(upper);
      parent->erase(lower + 1);
    }
  }
  for (; height_ != 0 && root_->count == 1; --height_) {
    RangeNode::destroy(std::exchange(root_, root_->begin()->child));
  }
}

StampedRange RangeSet::remove(Range part) {
  Path path;
  seek(path, part.end());
  Entry& entry = *path[0].entry;
  const StampedRange whole = read(entry);
  ensure(&entry != path[0].node->end() && whole.start <= part.start, "a removed range was there");
  entry.bytes = whole.end() - part.end();
  if (entry.bytes == 0) erase(path);
  if (whole.start != part.start) insert(Range::between(whole.start, part.start), whole.stamp);
  return {part, whole.stamp};
}

std::optional<StampedRange> RangeSet::next(Address from, std::size_t min_bytes) const {
  Path path;
  seek(path, from + 1);
  if (!seek_fit(path, 0, min_bytes)) return std::nullopt;
  return read(*path[0].entry);
}

std::optional<StampedRange> RangeSet::containing(Address address) const {
  const auto range = next(address);
  return range && range->contains(address) ? range : std::nullopt;
}

void RangeSet::absorb(RangeSet& other, Stamp newest) {
  other.stamp_origin_ += newest;
  if (other.size_ > size_) {
    std::swap(root_, other.root_);
    std::swap(height_, other.height_);
    std::swap(size_, other.size_);
    std::swap(stamp_origin_, other.stamp_origin_);
  }
  other.for_each(1, [this](const StampedRange& range) { insert(range, range.stamp); });
  other.clear();
  other.stamp_origin_ = 0;
}

void RangeSet::validate() const {
  validate_node(*root_, height_);
  std::size_t count = 0;
  Address previous_end = 0;
  for_each(0, [&](const Range& range) {
    ensure(range.bytes != 0, "no range is empty");
    ensure(range.start > previous_end, "ranges are in order, and merged where they touch");
    previous_end = range.end();
    ++count;
  });
  ensure(count == size_, "a range set knows its size");
}

}  // namespace jitalloc
