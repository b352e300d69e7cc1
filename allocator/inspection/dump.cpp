#include "jitalloc/allocator/inspection/dump.hpp"

#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

template <class Entry>
std::size_t sum_of(const std::vector<Entry>& entries, std::size_t Entry::*member) {
  std::size_t sum = 0;
  for (const Entry& entry : entries) sum += entry.*member;
  return sum;
}

}  // namespace

void PoolDump::validate() const {
  const std::size_t whole = std::max(limit_bytes, physical_bytes);
  std::size_t parts = 0;
  for (const Category& part : kCategories) {
    ensure(this->*part.bytes <= whole, "no part is larger than the limit");
    parts += this->*part.bytes;
  }
  ensure(parts == whole, "a dump's parts add up to its limit");
  for (const Ranking& ranking : kRankings) {
    ensure(sum_of(holders.*ranking.holders, &Holder::bytes) == live_bytes &&
               sum_of(holders.*ranking.holders, &Holder::blocks) == live_blocks,
           "each ranking has every live block");
  }
  ensure(!is_complete || sum_of(page_map, &PageEntry::live_bytes) == live_bytes,
         "the pages hold every live byte");
  ensure(largest_blocks.size() == std::min(live_blocks, kMostBlocks),
         "the largest blocks are listed");
}

}  // namespace jitalloc
