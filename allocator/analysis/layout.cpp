#include "jitalloc/allocator/analysis/layout.hpp"

namespace jitalloc {

std::vector<PageEntry> map_pages(const Survey& survey) {
  std::vector<PageEntry> pages;
  for (const Range& page : survey.pages) pages.push_back({page.start, page.bytes});
  const auto end_of = [](const PageEntry& page) { return page.address + page.bytes; };
  for (const LaneSurvey& lane : survey.lanes) {
    for (const Block& block : lane.blocks) {
      const Range live{block.address(), block.bytes};
      auto page = std::ranges::upper_bound(pages, live.start, {}, end_of);
      for (; page != pages.end() && page->address < live.end(); ++page) {
        page->live_bytes +=
            std::min(end_of(*page), live.end()) - std::max(page->address, live.start);
      }
    }
  }
  return pages;
}

std::vector<BlockEntry> find_largest_blocks(const Survey& survey, const std::vector<Holder>& tags) {
  std::vector<BlockEntry> blocks;
  for (const LaneSurvey& lane : survey.lanes) {
    for (const Block& block : lane.blocks)
      blocks.push_back({block.address(), block.bytes, block.tag});
  }
  if (blocks.size() > PoolDump::kMostBlocks) {
    std::ranges::nth_element(blocks, blocks.begin() + PoolDump::kMostBlocks, std::greater{},
                             &BlockEntry::bytes);
    blocks.resize(PoolDump::kMostBlocks);
    blocks.shrink_to_fit();
  }
  std::unordered_map<std::string_view, std::size_t> places;
  for (const Holder& tag : tags) places.emplace(tag.name, places.size());
  for (BlockEntry& block : blocks)
    block.tag = places.at(name_of_tag(static_cast<TagId>(block.tag)));
  std::ranges::sort(blocks, {}, &BlockEntry::address);
  return blocks;
}

}  // namespace jitalloc
