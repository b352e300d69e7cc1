// The events and Python stacks that torch.cuda.memory._record_memory_history asks for.
#pragma once

#include <c10/util/ApproximateClock.h>

#include <deque>
#include <mutex>
#include <unordered_map>

#include "jitalloc/adapters/pytorch/release.hpp"

namespace jitalloc::pytorch {

using caching::TraceEntry;
using Context = std::shared_ptr<c10::GatheredContext>;

struct JournalRules {
  bool is_enabled = false;
  caching::CreateContextFn gather = nullptr;
  caching::RecordContext when = caching::RecordContext::NEVER;
  std::size_t most_entries = 1;
  std::vector<TraceEntry::Action> skipped;
};

// The names of the compiled frames that this thread is in.
std::vector<std::string>& compile_contexts();

// One device's.
class Journal {
 public:
  Journal(Pool& memory, DeviceIndex device) : pool_(memory), device_(device) {}

  void follow(const JournalRules& rules, bool clears);
  void add_tracker(caching::AllocatorTraceTracker tracker);
  [[nodiscard]] bool is_kept() const { return is_kept_; }

  void note_allocation(const BlockInfo& block, MempoolId_t pool_id);
  void note_free(const BlockInfo& block, MempoolId_t pool_id);
  // Of any other kind. The metadata is the calling thread's unless it is given.
  void note(TraceEntry::Action action, const BlockInfo& block,
            std::optional<std::string> metadata = {});

  Context context_of(Address block);
  // Brought up to date with these pages, and with their times in microseconds.
  std::vector<TraceEntry> entries(const std::vector<Range>& pages);

 private:
  // Takes the GIL, so no lock may be held.
  Context gather(caching::RecordContext level);
  // The mutex is held in the rest.
  void add(TraceEntry::Action action, const BlockInfo& block, MempoolId_t pool_id, Context context,
           std::string metadata);
  void catch_up_with(const std::vector<Range>& pages);
  void update_is_kept();

  Pool& pool_;
  const DeviceIndex device_;
  std::atomic<bool> is_kept_{false};
  std::mutex mutex_;
  JournalRules rules_;
  std::optional<c10::ApproximateClockToUnixTimeConverter> clock_;
  std::vector<caching::AllocatorTraceTracker> trackers_;
  std::deque<TraceEntry> entries_;
  std::unordered_map<Address, Context> contexts_;
  std::vector<Address> known_granules_;  // those that had a page at the last look, in order
};

}  // namespace jitalloc::pytorch
