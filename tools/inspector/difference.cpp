#include "jitalloc/tools/inspector/difference.hpp"

#include <fmt/format.h>

#include <map>

namespace jitalloc::inspector {
namespace {

// What such a list leaves out is unknown, and not zero.
bool is_cut(const Ranking& ranking, const std::vector<Holder>& holders) {
  return ranking.holders == &Rankings::shapes && holders.size() > Rankings::kMostShapes;
}

std::vector<Change> compare_holders(const Ranking& ranking, const PoolDump& before,
                                    const PoolDump& after) {
  const std::vector<Holder>& old_list = before.holders.*ranking.holders;
  const std::vector<Holder>& new_list = after.holders.*ranking.holders;
  std::map<std::string, std::pair<std::optional<Holder>, std::optional<Holder>>> pairs;
  for (const Holder& holder : old_list) pairs[holder.name].first = holder;
  for (const Holder& holder : new_list) pairs[holder.name].second = holder;
  if (ranking.holders == &Rankings::shapes) pairs.erase(Rankings::kOtherShapes);

  std::vector<Change> changes;
  for (const auto& [name, pair] : pairs) {
    if ((!pair.first && is_cut(ranking, old_list)) || (!pair.second && is_cut(ranking, new_list)))
      continue;
    const Holder was = pair.first.value_or(Holder());
    const Holder is = pair.second.value_or(Holder());
    if (was.bytes != is.bytes || was.blocks != is.blocks)
      changes.push_back({name, was.bytes, is.bytes, std::int64_t(is.blocks - was.blocks)});
  }
  std::ranges::stable_sort(changes, std::greater{}, &Change::bytes);
  return changes;
}

PoolDifference compare_pools(int device, const PoolDump& before, const PoolDump& after) {
  PoolDifference pool{device};
  for (const Category& part : kCategories) {
    if (before.*part.bytes != after.*part.bytes)
      pool.categories.push_back({part.key, before.*part.bytes, after.*part.bytes});
  }
  std::ranges::stable_sort(pool.categories, std::greater{}, &Change::bytes);
  for (const Ranking& ranking : kRankings) {
    // Every block grows older, so ages would all seem to have changed.
    if (ranking.holders != &Rankings::ages)
      pool.holders.emplace_back(ranking, compare_holders(ranking, before, after));
  }
  return pool;
}

Table change_table(const std::vector<Change>& changes, const Ranking* ranking,
                   std::size_t most_rows) {
  Table table{{ranking != nullptr ? fmt::format("By {}", ranking->wording) : "Memory",
               Table::numbers("Change"), Table::numbers("Before"), Table::numbers("After")},
              {},
              less_or_zero(changes.size(), most_rows)};
  if (ranking != nullptr) table.columns.push_back(Table::numbers("Blocks"));
  for (std::size_t i = 0; i < std::min(changes.size(), most_rows); ++i) {
    const auto& [name, before, after, blocks] = changes[i];
    table.rows.push_back(
        {ranking != nullptr ? holder_name(*ranking, {name}) : name,
         fmt::format("{}{}", after >= before ? '+' : '-',
                     format_bytes(std::max(before, after) - std::min(before, after))),
         format_bytes(before), format_bytes(after)});
    if (ranking != nullptr) table.rows.back().push_back(fmt::format("{:+}", blocks));
  }
  return table;
}

}  // namespace

std::vector<PoolDifference> compare(const Dump& before, const Dump& after) {
  const PoolDump unopened;
  std::map<int, std::array<const PoolDump*, 2>, std::greater<>> pairs;
  for (std::size_t side = 0; const Dump* dump : {&before, &after}) {
    for (const PoolDump* pool : pools_of(*dump))
      pairs.try_emplace(pool->device, std::array{&unopened, &unopened}).first->second.at(side) =
          pool;
    ++side;
  }
  std::vector<PoolDifference> pools;
  for (const auto& [device, pair] : pairs) {
    pools.push_back(compare_pools(device, *pair[0], *pair[1]));
    pools.back().title = title_of(pair[1] != &unopened ? *pair[1] : *pair[0]);
  }
  std::reverse(pools.begin(),
               std::ranges::find_if(pools, [](const auto& pool) { return pool.device < 0; }));
  return pools;
}

void show(Page& page, const std::vector<PoolDifference>& pools, std::size_t most_rows) {
  bool anything_changed = false;
  for (const PoolDifference& pool : pools) {
    const auto is_still = [](const auto& list) { return list.second.empty(); };
    if (pool.categories.empty() && std::ranges::all_of(pool.holders, is_still)) continue;
    anything_changed = true;
    page.heading(pool.title);
    page.table(change_table(pool.categories, nullptr, kCategories.size()));
    for (const auto& [ranking, changes] : pool.holders)
      page.table(change_table(changes, &ranking, most_rows));
  }
  if (!anything_changed) page.line("Nothing changed.");
}

}  // namespace jitalloc::inspector
