// All that can be said of a process's memory at one moment. docs/dump-format.md describes each
// field.
#pragma once

#include <array>
#include <optional>

#include "jitalloc/allocator/diagnosis.hpp"
#include "jitalloc/allocator/object_statistics.hpp"
#include "jitalloc/allocator/statistics.hpp"

namespace jitalloc {

struct PageEntry {
  std::uint64_t address = 0;
  std::size_t bytes = 0;
  std::size_t live_bytes = 0;
};

struct BlockEntry {
  std::uint64_t address = 0;
  std::size_t bytes = 0;
  std::size_t tag = 0;  // a place in the ranking of tags
};

struct HistoryEntry {
  double seconds = 0;  // since the pool began
  std::size_t live_bytes = 0;
  std::size_t physical_bytes = 0;
};

struct WaiterEntry {
  std::string thread;
  std::size_t bytes = 0;
  double seconds = 0;
};

struct HeapEntry {
  std::size_t capacity_bytes = 0;
  std::size_t live_bytes = 0;
  std::size_t live_blocks = 0;
  std::size_t refusals = 0;
};

struct LockEntry {
  std::string name;
  std::vector<std::string> holders;
  std::vector<std::string> waiters;
};

struct PoolDump : Statistics {
  static constexpr std::size_t kMostBlocks = 2000;

  // What the device holds for other libraries and processes, if that can be measured.
  [[nodiscard]] std::optional<std::size_t> others_bytes() const {
    if (!device_free_bytes) return std::nullopt;
    return less_or_zero(capacity_bytes, *device_free_bytes + physical_bytes);
  }

  // Throws Corruption unless its figures agree with each other.
  void validate() const;

  std::string name;
  std::size_t capacity_bytes = 0;
  bool is_complete =
      true;  // false if a lock was stuck, so that some bytes only seem to be awaiting
  Rankings holders;
  std::vector<PageEntry> page_map;
  std::vector<BlockEntry> largest_blocks;
  std::vector<HistoryEntry> history;
  std::vector<WaiterEntry> waiters;
  std::vector<HeapEntry> heaps;
};

struct Dump {
  static constexpr int kFormatVersion = 1;
  static constexpr std::size_t kLargestText = 64 * MiB;

  std::string library_version;
  double unix_time = 0;
  std::string host;
  int pid = 0;
  std::optional<int> rank;
  std::string command;
  std::optional<Failure> failure;
  std::vector<PoolDump> devices;  // from 0 up, and then the host's memory
  std::vector<PoolDump> staging;  // the pinned pools
  ObjectStatistics objects;
  std::vector<LockEntry> locks;
};

// The parts of a pool's limit.
struct Category {
  const char* key;
  const char* wording;
  std::size_t Statistics::*bytes;
};
inline constexpr std::array<Category, 7> kCategories{
    {{"live", "live", &Statistics::live_bytes},
     {"cached", "cached", &Statistics::cached_bytes},
     {"awaiting", "awaiting a stream", &Statistics::awaiting_bytes},
     {"trapped", "trapped in partly used pages", &Statistics::trapped_bytes},
     {"graph", "held by graphs", &Statistics::graph_bytes},
     {"reserved", "reserved", &Statistics::reserved_bytes},
     {"unused", "unused", &Statistics::unused_bytes}}};

// The lists of `Rankings`.
struct Ranking {
  const char* key;
  const char* wording;
  std::vector<Holder> Rankings::*holders;
};
inline constexpr std::array<Ranking, 5> kRankings{{{"tags", "tag", &Rankings::tags},
                                                   {"libraries", "library", &Rankings::libraries},
                                                   {"shapes", "shape", &Rankings::shapes},
                                                   {"streams", "stream", &Rankings::streams},
                                                   {"ages", "age", &Rankings::ages}}};

// One line of JSON, all ASCII.
std::string to_json(const Dump& dump);
// Throws InvalidArgument, which names the cause.
Dump parse_dump(std::string_view text);

}  // namespace jitalloc
