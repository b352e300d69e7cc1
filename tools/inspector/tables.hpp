// What a dump says, in words and tables that the terminal and the HTML report share.
#pragma once

#include "jitalloc/allocator/inspection/dump.hpp"
#include "jitalloc/tools/inspector/processes.hpp"
#include "jitalloc/tools/inspector/table.hpp"

namespace jitalloc::inspector {

std::string format_share(std::size_t part, std::size_t whole);
std::string format_seconds(double seconds);

// The devices, and then the pinned pools.
std::vector<const PoolDump*> pools_of(const Dump& dump);
// False for a host or pinned pool that was opened and never used.
inline bool is_worth_showing(const PoolDump& pool) {
  return pool.device >= 0 || pool.peak_physical_bytes != 0;
}
std::string holder_name(const Ranking& ranking, const Holder& holder);

std::string title_of(const Dump& dump);
std::string title_of(const PoolDump& pool);
// Its peaks, the memory outside it, and whether its figures are whole.
std::vector<std::string> notes_on(const PoolDump& pool);
std::string note_on(const ObjectStatistics& objects);

Table category_table(const PoolDump& pool);
Table holder_table(const PoolDump& pool, const Ranking& ranking, std::size_t most_rows);
// Arenas, kernel heaps, sleeping tags, waiters, and the members of a shared budget.
std::vector<Table> tenant_tables(const PoolDump& pool, std::size_t most_rows);
Table member_table(const std::vector<BudgetMember>& members);
Table object_table(const ObjectStatistics& objects, std::size_t most_rows);
Table lock_table(const Dump& dump, std::size_t most_rows);
Table process_table(const std::vector<Process>& processes);

}  // namespace jitalloc::inspector
