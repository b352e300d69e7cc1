#include "jitalloc/allocator/paths/exports.hpp"

#include <random>

#include "jitalloc/allocator/paths/live_block.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {

SharedBlock share(PoolState& pool, Address address) {
  if (!pool.device->info().is_gpu || pool.device->info().is_pinned)
    throw InvalidArgument("only a GPU's own memory can be shared");
  const std::lock_guard pages(pool.pages_mutex);
  const std::lock_guard books(pool.books_mutex);
  const LiveBlock block = find_live_block(pool, address, "share");
  std::optional<SharedBlock>& shared = uses_of(pool, block).shared;
  if (!shared) {
    const Address start = pool.pages.page_at(address).start;
    const Address end = pool.pages.page_at(block.record.range().end() - 1).end();
    std::random_device random;
    shared = {address, std::uint64_t{random()} << 32 | random(), address - start, end - start};
  }
  return *shared;
}

ExportedPage export_page(PoolState& pool, const SharedBlock& block, std::size_t offset) {
  const std::lock_guard pages(pool.pages_mutex);
  {
    const std::lock_guard books(pool.books_mutex);
    const auto uses = pool.uses.find(block.address);
    if (uses == pool.uses.end() || uses->second.shared != block || offset >= block.page_bytes)
      throw InvalidArgument("a block was asked for that is not shared");
  }
  return pool.pages.export_at(block.address - block.offset + offset);
}

}  // namespace jitalloc
