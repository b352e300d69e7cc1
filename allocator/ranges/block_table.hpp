// The live blocks of one lane, by address: an open-addressed hash table of 16-byte records.
#pragma once

#include <vector>

#include "jitalloc/allocator/ranges/range.hpp"
#include "jitalloc/allocator/tags.hpp"

namespace jitalloc {

// A stretch of a pool's life; see History.
using Epoch = std::uint32_t;
inline constexpr int kEpochBits = 18;

// Who asked for a block, and when.
struct Origin {
  TagId tag = kUntagged;
  LibraryId library = kApplication;
  Epoch born = 0;
};

struct Block {
  static Block at(Address address, std::size_t bytes, Origin origin) {
    return {address / kAlignment, origin.born, origin.library, bytes, 0, origin.tag};
  }

  [[nodiscard]] Address address() const { return Address{place} * kAlignment; }
  [[nodiscard]] Range range() const { return {address(), padded(bytes)}; }

  std::uint64_t place : kAddressBits - 8;  // 0 in an empty slot
  std::uint64_t born : kEpochBits;
  std::uint64_t library : kLibraryBits;
  std::uint64_t bytes : 47;  // as requested
  std::uint64_t has_declared_uses : 1;
  std::uint64_t tag : 16;
};

class BlockTable {
 public:
  BlockTable() { rehash(kFewestSlots); }

  // Comes before `insert`, so that a failure to grow changes nothing.
  void make_room(std::size_t blocks = 1) {
    if (size_ + blocks > most_blocks_) [[unlikely]]
      grow(size_ + blocks);
  }

  void insert(Block block) noexcept {
    std::size_t slot = home_of(block.address());
    while (slots_[slot].place != 0) slot = (slot + 1) & mask_;
    slots_[slot] = block;
    ++size_;
  }

  Block* find(Address address) noexcept {
    for (std::size_t slot = home_of(address);; slot = (slot + 1) & mask_) {
      if (slots_[slot].address() == address) return &slots_[slot];
      if (slots_[slot].place == 0) return nullptr;
    }
  }

  // Closes the gap at once, so searches never slow down with age.
  void erase(Block* block) noexcept {
    auto gap = static_cast<std::size_t>(block - slots_.data());
    for (std::size_t slot = (gap + 1) & mask_; slots_[slot].place != 0; slot = (slot + 1) & mask_) {
      const std::size_t displacement = (slot - home_of(slots_[slot].address())) & mask_;
      if (displacement >= ((slot - gap) & mask_)) {
        slots_[gap] = slots_[slot];
        gap = slot;
      }
    }
    slots_[gap].place = 0;
    if (--size_ < fewest_blocks_) [[unlikely]]
      halve();
  }

  template <class Visit>
  void for_each(Visit&& visit) const {
    for (const Block& block : slots_) {
      if (block.place != 0) visit(block);
    }
  }

  // Moves in all of `other`, or throws and moves nothing.
  void absorb(BlockTable& other);
  void shrink_if_sparse();

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  void validate();

 private:
  static constexpr std::size_t kFewestSlots = 32;

  [[nodiscard]] std::size_t home_of(Address address) const noexcept {
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    return (address / kAlignment * kGoldenRatio) >> shift_;
  }

  [[gnu::noinline]] void grow(std::size_t blocks);
  [[gnu::noinline]] void halve() noexcept;
  void rehash(std::size_t slots);

  std::vector<Block> slots_;
  std::size_t mask_ = 0;
  int shift_ = 0;
  std::size_t size_ = 0;
  std::size_t fewest_blocks_ = 0;
  std::size_t most_blocks_ = 0;
};

}  // namespace jitalloc
