#include "jitalloc/allocator/ranges/block_table.hpp"

#include <bit>
#include <limits>
#include <utility>

#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

static_assert(sizeof(Block) == 16);

// A small table is kept sparse, for speed. A large one is kept dense, for its owner's memory.
constexpr std::size_t kSmallTable = 8192;

std::size_t most_blocks_in(std::size_t slots) {
  return slots <= kSmallTable ? slots / 8 : slots * 3 / 4;
}

std::size_t fewest_blocks_in(std::size_t slots) {
  return slots / 2 <= kSmallTable ? 0 : slots * 5 / 16;
}

}  // namespace

void BlockTable::grow(std::size_t blocks) {
  std::size_t slots = kFewestSlots;
  while (most_blocks_in(slots) < blocks) slots *= 2;
  rehash(slots);
}

void BlockTable::halve() noexcept try { rehash(slots_.size() / 2); } catch (const std::bad_alloc&) {
  fewest_blocks_ = 0;  // it still works at this size
}

void BlockTable::rehash(std::size_t slots) {
  const std::vector<Block> old = std::exchange(slots_, std::vector<Block>(slots));
  mask_ = slots - 1;
  shift_ = std::numeric_limits<std::uint64_t>::digits - std::countr_zero(slots);
  fewest_blocks_ = fewest_blocks_in(slots);
  most_blocks_ = most_blocks_in(slots);
  size_ = 0;
  for (const Block& block : old) {
    if (block.place != 0) insert(block);
  }
}

void BlockTable::absorb(BlockTable& other) {
  BlockTable emptied;
  make_room(other.size_);
  other.for_each([this](const Block& block) { insert(block); });
  other = std::move(emptied);
}

void BlockTable::shrink_if_sparse() {
  if (slots_.size() > kFewestSlots && size_ < most_blocks_ / 8) grow(size_ * 2);
}

void BlockTable::validate() {
  std::size_t count = 0;
  for_each([&](const Block& block) {
    ensure(find(block.address()) == &block, "each block is found, once");
    ++count;
  });
  ensure(count == size_ && size_ <= most_blocks_, "a block table knows its size");
}

}  // namespace jitalloc
