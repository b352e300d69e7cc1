#include "jitalloc/tools/inspector/tables.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "jitalloc/allocator/inspection/dump_schema.hpp"
#include "jitalloc/config/text.hpp"

namespace jitalloc::inspector {
namespace {

using Cells = std::vector<std::string>;

template <class Entry, class ToCells>
Table table_of(std::vector<Table::Column> columns, const std::vector<Entry>& entries,
               std::size_t most_rows, ToCells to_cells) {
  Table table{std::move(columns), {}, less_or_zero(entries.size(), most_rows)};
  for (std::size_t i = 0; i < std::min(entries.size(), most_rows); ++i)
    table.rows.push_back(to_cells(entries[i]));
  return table;
}

std::string describe_placement(const Placement& placement) {
  const std::string device = name_of_device(placement.device);
  const std::string where = !placement.on_device ? (placement.on_host ? "host" : "nowhere yet")
                            : placement.on_host  ? device + " and host"
                                                 : device;
  return placement.is_external ? where + ", external" : where;
}

std::string short_name(int device) {
  return device == kHostMemory ? "host"
         : is_pinned(device)   ? fmt::format("pinned {}", device_of_pinned(device))
                               : std::to_string(device);
}

}  // namespace

std::string format_share(std::size_t part, std::size_t whole) {
  return whole == 0 ? "" : fmt::format("{:.1f}%", 100 * double(part) / double(whole));
}

std::string format_seconds(double seconds) {
  if (seconds < 1) return fmt::format("{:.{}f} ms", seconds * 1000, seconds < 0.01 ? 1 : 0);
  if (seconds < 120) return fmt::format("{:.1f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

std::vector<const PoolDump*> pools_of(const Dump& dump) {
  std::vector<const PoolDump*> pools;
  for (const PoolDump& pool : dump.devices) pools.push_back(&pool);
  for (const PoolDump& pool : dump.staging) pools.push_back(&pool);
  return pools;
}

std::string holder_name(const Ranking& ranking, const Holder& holder) {
  return ranking.holders == &Rankings::tags && holder.name.empty() ? "(untagged)" : holder.name;
}

std::string title_of(const Dump& dump) {
  const auto time = static_cast<std::time_t>(std::clamp(dump.unix_time, 0.0, 1e11));
  return fmt::format("Process {}{} on {}, {:%F %T} UTC", dump.pid,
                     dump.rank ? fmt::format(", rank {},", *dump.rank) : "", dump.host,
                     fmt::gmtime(time));
}

std::string title_of(const PoolDump& pool) {
  if (is_pinned(pool.device))
    return fmt::format("Staging for device {}", device_of_pinned(pool.device));
  return pool.device == kHostMemory ? "Host memory"
                                    : fmt::format("Device {}: {}", pool.device, pool.name);
}

std::vector<std::string> notes_on(const PoolDump& pool) {
  std::vector<std::string> notes{
      fmt::format("{} in pages and {} live. The peaks are {} in pages and {} live.",
                  format_bytes(pool.physical_bytes), count_of(pool.live_blocks, "block"),
                  format_bytes(pool.peak_physical_bytes), format_bytes(pool.peak_live_bytes))};
  if (const auto others = pool.others_bytes()) {
    notes.push_back(fmt::format(
        "Outside the pool: {} is held by other libraries and processes{}, and {} is free.",
        format_bytes(*others),
        pool.outside_bytes ? fmt::format(" ({} by this one)", format_bytes(*pool.outside_bytes))
                           : "",
        format_bytes(*pool.device_free_bytes)));
  }
  if (pool.budget) {
    notes.push_back(fmt::format("It shares the budget {} of {}, which has {} left for it.",
                                pool.budget->name, format_bytes(pool.budget->limit_bytes),
                                format_bytes(pool.budget->room_bytes)));
  }
  if (pool.physical_bytes > pool.limit_bytes)
    notes.emplace_back("The limit was lowered, and the pool is still above it.");
  if (!pool.is_complete) {
    notes.emplace_back(
        "A lock was stuck, perhaps in a driver call, so bytes that could not be examined count as "
        "awaiting.");
  }
  return notes;
}

std::string note_on(const ObjectStatistics& objects) {
  return fmt::format(
      "{}: {} on devices, {} on the host and {} in externals. So far {}, {} uploaded and {} "
      "downloaded.",
      count_of(objects.objects, "object"), format_bytes(objects.device_bytes),
      format_bytes(objects.host_bytes), format_bytes(objects.external_bytes),
      count_of(objects.spills, "spill"), format_bytes(objects.uploaded_bytes),
      format_bytes(objects.downloaded_bytes));
}

Table category_table(const PoolDump& pool) {
  Table table{{"Memory", Table::numbers("Size"), Table::numbers("Share")}};
  for (const Category& part : kCategories) {
    table.rows.push_back({part.wording, format_bytes(pool.*part.bytes),
                          format_share(pool.*part.bytes, pool.limit_bytes)});
  }
  table.rows.push_back({"limit", format_bytes(pool.limit_bytes), ""});
  return table;
}

Table holder_table(const PoolDump& pool, const Ranking& ranking, std::size_t most_rows) {
  const bool has_ages = !pool.holders.ages.empty();
  const bool is_by_shape = ranking.holders == &Rankings::shapes;
  std::vector<Table::Column> columns{fmt::format("By {}", ranking.wording), Table::numbers("Size"),
                                     Table::numbers("Share"), Table::numbers("Blocks")};
  if (has_ages) columns.push_back(Table::numbers("Oldest"));
  if (!is_by_shape) columns.emplace_back("Main shape");
  return table_of(columns, pool.holders.*ranking.holders, most_rows, [&](const Holder& holder) {
    Cells cells{holder_name(ranking, holder), format_bytes(holder.bytes),
                format_share(holder.bytes, pool.live_bytes), std::to_string(holder.blocks)};
    if (has_ages) cells.push_back(format_seconds(holder.oldest_seconds));
    if (!is_by_shape) cells.push_back(holder.main_shape);
    return cells;
  });
}

std::vector<Table> tenant_tables(const PoolDump& pool, std::size_t most_rows) {
  const auto numbers = Table::numbers;
  return {
      table_of({"Arena", "Kind", numbers("Live"), numbers("Held")}, pool.arenas, most_rows,
               [](const ArenaUsage& arena) {
                 return Cells{arena.name, schema::words(arena.kind).at(std::size_t(arena.kind)),
                              format_bytes(arena.live_bytes), format_bytes(arena.held_bytes)};
               }),
      table_of({numbers("Kernel heap"), numbers("Live when last read"), numbers("Blocks"),
                numbers("Refusals")},
               pool.heaps, most_rows,
               [](const HeapEntry& heap) {
                 return Cells{format_bytes(heap.capacity_bytes), format_bytes(heap.live_bytes),
                              std::to_string(heap.live_blocks), std::to_string(heap.refusals)};
               }),
      table_of(
          {"Waiting for budget", numbers("Wants"), numbers("For")}, pool.waiters, most_rows,
          [](const WaiterEntry& waiter) {
            return Cells{waiter.thread, format_bytes(waiter.bytes), format_seconds(waiter.seconds)};
          }),
      table_of({"Asleep", numbers("Size"), numbers("Blocks"), numbers("Saved")}, pool.asleep,
               most_rows,
               [](const SleepingTag& tag) {
                 return Cells{tag.name, format_bytes(tag.bytes), std::to_string(tag.blocks),
                              format_bytes(tag.saved_bytes)};
               }),
      pool.budget ? member_table(pool.budget->members) : Table()};
}

Table member_table(const std::vector<BudgetMember>& members) {
  const auto numbers = Table::numbers;
  return table_of({numbers("Member"), "GPU", numbers("Holds"), numbers("Guarantee"),
                   numbers("Ceiling"), numbers("Wants"), "Command"},
                  members, members.size(), [](const BudgetMember& one) {
                    return Cells{std::to_string(one.pid),
                                 one.gpu.substr(0, 12),
                                 format_bytes(one.held_bytes),
                                 format_bytes(one.guaranteed_bytes),
                                 format_bytes(one.ceiling_bytes),
                                 format_bytes(one.wanted_bytes),
                                 one.command};
                  });
}

Table object_table(const ObjectStatistics& objects, std::size_t most_rows) {
  return table_of({"Shape", "Placement", Table::numbers("Objects"), Table::numbers("Size")},
                  objects.groups, most_rows, [](const ObjectGroup& group) {
                    return Cells{group.shape, describe_placement(group.placement),
                                 std::to_string(group.objects), format_bytes(group.bytes)};
                  });
}

Table lock_table(const Dump& dump, std::size_t most_rows) {
  return table_of({"Lock", "Held by", "Awaited by"}, dump.locks, most_rows,
                  [](const LockEntry& lock) {
                    return Cells{lock.name, fmt::to_string(fmt::join(lock.holders, ", ")),
                                 fmt::to_string(fmt::join(lock.waiters, ", "))};
                  });
}

Table process_table(const std::vector<Process>& processes) {
  const auto numbers = Table::numbers;
  Table table{{numbers("PID"), numbers("Rank"), "Device", numbers("Live"), numbers("Physical"),
               numbers("Limit"), numbers("Blocks"), "Command"}};
  for (const auto& [pid, dump, trouble] : processes) {
    const std::size_t rows_before = table.rows.size();
    for (const PoolDump* pool : dump ? pools_of(*dump) : std::vector<const PoolDump*>()) {
      if (!is_worth_showing(*pool)) continue;
      table.rows.push_back({std::to_string(pid), dump->rank ? std::to_string(*dump->rank) : "-",
                            short_name(pool->device), format_bytes(pool->live_bytes),
                            format_bytes(pool->physical_bytes), format_bytes(pool->limit_bytes),
                            std::to_string(pool->live_blocks), dump->command});
    }
    if (table.rows.size() == rows_before)
      table.rows.push_back(
          {std::to_string(pid), "-", "-", "-", "-", "-", "-", dump ? dump->command : trouble});
  }
  return table;
}

}  // namespace jitalloc::inspector
