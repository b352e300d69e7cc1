// Where every byte of a pool's limit is, at one moment.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jitalloc/allocator/arena.hpp"
#include "jitalloc/allocator/budgets/budget_view.hpp"
#include "jitalloc/config/units.hpp"

namespace jitalloc {

// Since the pool began. Each costs two or three driver calls.
struct PageCounts {
  std::uint64_t created = 0;
  std::uint64_t moved = 0;
  std::uint64_t released = 0;
  std::uint64_t created_bytes = 0;
  std::uint64_t moved_bytes = 0;
};

struct ArenaUsage {
  std::string name;
  ArenaKind kind = ArenaKind::exclusive;
  std::size_t live_bytes = 0;
  std::size_t held_bytes = 0;  // in no live block, and kept from everyone else
};

struct TagUsage {
  std::string name;
  std::size_t live_bytes = 0;
  std::size_t live_blocks = 0;
};

struct SleepingTag {
  std::string name;
  std::size_t bytes = 0;
  std::size_t blocks = 0;
  std::size_t saved_bytes = 0;  // in host memory
};

struct Statistics {
  // What a request could have in all: the idle pages, and those that could still be made.
  [[nodiscard]] std::size_t obtainable_bytes() const {
    return cached_bytes + awaiting_bytes +
           std::min({unused_bytes, device_free_bytes.value_or(unused_bytes),
                     budget ? budget->room_bytes : unused_bytes});
  }

  [[nodiscard]] std::size_t shortfall(std::size_t requested_bytes) const {
    return less_or_zero(requested_bytes, obtainable_bytes());
  }
  [[nodiscard]] std::size_t in_use_bytes() const {
    return live_bytes + graph_bytes + reserved_bytes;
  }

  int device = 0;
  std::size_t limit_bytes = 0;
  std::size_t physical_bytes = 0;

  // These six add up to the physical bytes.
  std::size_t live_bytes = 0;      // as requested
  std::size_t cached_bytes = 0;    // in whole pages that anyone can have
  std::size_t awaiting_bytes = 0;  // in whole pages that queued work may still touch
  std::size_t trapped_bytes = 0;   // in partly used pages, and in the padding of blocks
  std::size_t graph_bytes = 0;     // held for graphs to replay
  std::size_t reserved_bytes = 0;  // held by reservations and exclusive arenas

  std::size_t unused_bytes = 0;  // the rest of the limit
  std::size_t live_blocks = 0;
  std::size_t peak_live_bytes = 0;
  std::size_t peak_physical_bytes = 0;
  // Since the pool began.
  std::uint64_t allocations = 0;
  std::uint64_t allocated_bytes = 0;
  std::uint64_t refusals = 0;
  PageCounts pages;

  std::vector<ArenaUsage> arenas;  // the largest first

  std::vector<SleepingTag> asleep;  // their blocks do not count as live
  std::optional<BudgetView> budget;

  // As of the pool's last look, and empty where they are not set or cannot be measured.
  std::optional<std::size_t> device_free_bytes;
  std::optional<std::size_t> process_limit_bytes;
  std::optional<std::size_t> outside_bytes;  // held by this process, outside the pool
};

}  // namespace jitalloc
