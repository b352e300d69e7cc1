#include "jitalloc/tools/inspector/summary.hpp"

#include <fmt/format.h>

namespace jitalloc::inspector {
namespace {

void summarise_pool(Page& page, const PoolDump& pool, std::size_t most_rows) {
  page.heading(title_of(pool));
  for (const std::string& note : notes_on(pool)) page.line(note);
  page.table(category_table(pool));
  for (const Ranking& ranking : kRankings) page.table(holder_table(pool, ranking, most_rows));
  for (const Table& table : tenant_tables(pool, most_rows)) page.table(table);
}

std::string list_categories(const PoolDump& pool) {
  std::vector<std::string> parts;
  for (const Category& part : kCategories) {
    if (pool.*part.bytes != 0)
      parts.push_back(fmt::format("{} {}", format_bytes(pool.*part.bytes), part.key));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace

void summarise(Page& page, const Dump& dump, std::size_t most_rows) {
  page.heading(title_of(dump));
  page.line(dump.command);
  if (dump.failure) {
    page.heading("The failure");
    page.alert(dump.failure->message);
  }
  for (const PoolDump* pool : pools_of(dump)) {
    if (is_worth_showing(*pool)) summarise_pool(page, *pool, most_rows);
  }
  if (dump.objects.objects != 0) {
    page.heading("Tracked objects");
    page.line(note_on(dump.objects));
    page.table(object_table(dump.objects, most_rows));
  }
  page.heading("Locks");
  if (dump.locks.empty()) page.line("None is held or awaited.");
  page.table(lock_table(dump, std::max<std::size_t>(most_rows, 50)));
}

void summarise_briefly(Page& page, const Dump& dump) {
  constexpr std::size_t kRows = 5;
  for (const PoolDump* pool : pools_of(dump)) {
    if (pool->physical_bytes == 0 && !pool->budget && pool->asleep.empty()) continue;
    page.heading(fmt::format("Process {}. {}", dump.pid, title_of(*pool)));
    page.line(list_categories(*pool) +
              (pool->budget ? "; in the budget " + pool->budget->name : ""));
    page.table(holder_table(*pool, kRankings.front(), kRows));
    for (const Table& table : tenant_tables(*pool, kRows)) page.table(table);
  }
  if (!dump.locks.empty() && !dump.locks.front().waiters.empty())
    page.table(lock_table(dump, kRows));
}

}  // namespace jitalloc::inspector
