// An array that grows without moving its entries, so that any thread may index it with no lock.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <utility>

namespace jitalloc {

template <class Entry>
class StableTable {
 public:
  static constexpr std::uint32_t kMostEntries = 1 << 26;

  StableTable() = default;
  StableTable(const StableTable&) = delete;
  StableTable& operator=(const StableTable&) = delete;
  ~StableTable() {
    for (auto& chunk : chunks_) delete[] chunk.load();
  }

  // Null unless the table has grown that far.
  [[nodiscard]] Entry* find(std::uint32_t index) const noexcept {
    if (index >= kMostEntries) return nullptr;
    const auto [chunk, place] = locate(index);
    Entry* const entries = chunks_[chunk].load(std::memory_order_acquire);
    return entries != nullptr ? entries + place : nullptr;
  }

  // One thread at a time may call this.
  Entry& obtain(std::uint32_t index) {
    const auto [chunk, place] = locate(index);
    if (chunks_.at(chunk) == nullptr) chunks_[chunk] = new Entry[kFirstChunk << chunk];
    return chunks_[chunk].load()[place];
  }

 private:
  static constexpr std::uint32_t kFirstChunk = 16;

  // Each chunk is twice as long as the last.
  static std::pair<std::uint32_t, std::uint32_t> locate(std::uint32_t index) noexcept {
    const std::uint32_t chunk = std::bit_width(index / kFirstChunk + 1) - 1;
    return {chunk, index + kFirstChunk - (kFirstChunk << chunk)};
  }

  std::array<std::atomic<Entry*>, std::bit_width(kMostEntries / kFirstChunk)> chunks_{};
};

}  // namespace jitalloc
