#include "jitalloc/allocator/inspection/inspect.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "jitalloc/allocator/analysis/holders.hpp"
#include "jitalloc/allocator/analysis/layout.hpp"
#include "jitalloc/allocator/inspection/thread_names.hpp"
#include "jitalloc/allocator/objects/inventory.hpp"
#include "jitalloc/config/identity.hpp"
#include "jitalloc/locking/waits.hpp"

namespace jitalloc {
namespace {

constexpr auto kPatience = std::chrono::milliseconds(300);
constexpr std::size_t kMostObjectGroups = 200;

// To a microsecond, which keeps the text short.
double in_seconds(std::chrono::nanoseconds duration) {
  return static_cast<double>(duration.count() / 1000) / 1e6;  // NOLINT(bugprone-integer-division)
}

class LockTable {
 public:
  void add(const std::string& lock, ThreadId thread, bool waits) {
    if (thread == kNoThread) return;
    LockEntry& entry = locks_[lock];
    std::vector<std::string>& threads = waits ? entry.waiters : entry.holders;
    const std::string name = name_of(thread);
    if (std::ranges::find(threads, name) == threads.end()) threads.push_back(name);
  }

  // Those that someone waits for come first.
  std::vector<LockEntry> take() {
    std::vector<LockEntry> entries;
    for (auto& [name, entry] : locks_) entries.emplace_back(std::move(entry)).name = name;
    std::stable_partition(entries.begin(), entries.end(),
                          [](const LockEntry& lock) { return !lock.waiters.empty(); });
    return entries;
  }

  ThreadNames name_of;

 private:
  std::map<std::string, LockEntry> locks_;
};

PoolDump study(const Survey& survey, const KnownShapes& shapes, LockTable& locks) {
  PoolDump pool{survey.statistics, survey.device_name, survey.capacity, survey.stuck_locks.empty(),
                rank_holders(survey, shapes)};
  pool.page_map = map_pages(survey);
  pool.largest_blocks = find_largest_blocks(survey, pool.holders.tags);
  const Deadline start = survey.history.front().time;
  for (const Milestone& milestone : survey.history) {
    pool.history.push_back(
        {in_seconds(milestone.time - start), milestone.live_bytes, milestone.physical_bytes});
  }
  for (const auto& [thread, bytes, since] : survey.waiters) {
    pool.waiters.push_back({locks.name_of(thread), bytes, in_seconds(time_now() - since)});
  }
  for (const auto& heap : survey.heaps) {
    pool.heaps.push_back(
        {heap->capacity_bytes, heap->live_bytes, heap->live_blocks, heap->refusals});
  }
  for (const Mutex* stuck : survey.stuck_locks) {
    locks.add(fmt::format("{} of {}", stuck->name(), name_of_device(pool.device)), stuck->holder(),
              false);
  }
  return pool;
}

}  // namespace

Dump inspect(std::span<const Pool* const> pools, const ObjectStore* store) {
  Dump dump{JITALLOC_VERSION, in_seconds(std::chrono::system_clock::now().time_since_epoch()),
            host_name(),      getpid(),
            process_rank(),   command_line()};
  LockTable locks;
  // Before anything else, since others may come to wait for the locks that a dump takes.
  const std::vector<Wait> waits = current_waits();
  Inventory objects = store != nullptr ? store->inventory(time_now() + kPatience) : Inventory();
  dump.objects = std::move(objects.statistics);
  dump.objects.groups.resize(std::min(dump.objects.groups.size(), kMostObjectGroups));
  for (const LockUse& use : objects.locks) locks.add(use.lock, use.thread, use.waits);
  for (const Wait& wait : waits) {
    const auto is_listed = [&](const LockUse& use) {
      return use.waits && use.thread == wait.thread;
    };
    if (std::ranges::any_of(objects.locks, is_listed)) continue;
    locks.add(wait.what, wait.thread, true);
    locks.add(wait.what, wait.holder, false);
  }

  Clock::duration patience = kPatience;
  for (const Pool* pool : pools) {
    const Survey survey = pool->survey(time_now() + patience);
    if (!survey.stuck_locks.empty()) patience /= 2;  // a stalled driver stalls every pool
    (is_pinned(survey.statistics.device) ? dump.staging : dump.devices)
        .push_back(study(survey, objects.shapes, locks));
  }
  dump.locks = locks.take();
  return dump;
}

}  // namespace jitalloc
