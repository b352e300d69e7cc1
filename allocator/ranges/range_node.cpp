#include "jitalloc/allocator/ranges/range_node.hpp"

#include <atomic>
#include <new>

namespace jitalloc {
namespace {

// Slots and not a locked list, so that a fork cannot catch it half changed.
std::array<std::atomic<RangeNode*>, 64> reserve{};
std::atomic<bool> reserve_is_full{false};

}  // namespace

RangeNode* RangeNode::create() try { return new RangeNode; } catch (const std::bad_alloc&) {
  for (auto& slot : reserve) {
    if (RangeNode* const spare = slot.exchange(nullptr)) {
      reserve_is_full.store(false);
      return spare;
    }
  }
  throw;
}

void RangeNode::destroy(RangeNode* node) noexcept { delete node; }

void RangeNode::fill_reserve() {
  if (reserve_is_full.load(std::memory_order_relaxed)) return;
  for (auto& slot : reserve) {
    if (slot.load() == nullptr) destroy(slot.exchange(new RangeNode));
  }
  reserve_is_full.store(true);
}

void RangeNode::top_up_reserve() noexcept try { fill_reserve(); } catch (const std::bad_alloc&) {
  return;
}

void RangeNode::append_from(RangeNode& other, Entry* first) {
  const auto moved = static_cast<std::size_t>(other.end() - first);
  std::copy(first, other.end() + 1, end());
  count += moved;
  other.count -= moved;
  std::fill_n(first, moved, kSentinel);
}

RangeNode::Entry RangeNode::summary() {
  Entry entry{last().end, std::ranges::max(*this, {}, &Entry::bytes).bytes, {}};
  entry.child = this;
  return entry;
}

}  // namespace jitalloc
