#include "jitalloc/adapters/pytorch/journal.hpp"

#include <iterator>

#include "jitalloc/allocator/ranges/range.hpp"

namespace jitalloc::pytorch {

using caching::RecordContext;

std::vector<std::string>& compile_contexts() {
  thread_local std::vector<std::string> names;
  return names;
}

void Journal::update_is_kept() {
  const bool is_kept = rules_.is_enabled || !trackers_.empty();
  if (is_kept_.exchange(is_kept) == is_kept) return;
  complications += is_kept ? 1 : -1;
  contexts_.clear();
  if (!clock_) clock_.emplace();
  // The pages that are there already need no entries.
  const bool is_enabled = std::exchange(rules_.is_enabled, false);
  catch_up_with(pool_.pages());
  rules_.is_enabled = is_enabled;
}

void Journal::follow(const JournalRules& rules, bool clears) {
  const std::lock_guard lock(mutex_);
  rules_ = rules;
  if (clears || !rules.is_enabled) entries_.clear();
  update_is_kept();
}

void Journal::add_tracker(caching::AllocatorTraceTracker tracker) {
  const std::lock_guard lock(mutex_);
  trackers_.push_back(std::move(tracker));
  update_is_kept();
}

Context Journal::gather(RecordContext level) {
  std::unique_lock lock(mutex_);
  const auto gather_stack = rules_.is_enabled && rules_.when >= level ? rules_.gather : nullptr;
  lock.unlock();
  return gather_stack != nullptr ? gather_stack() : nullptr;
}

void Journal::add(TraceEntry::Action action, const BlockInfo& block, MempoolId_t pool_id,
                  Context context, std::string metadata) {
  TraceEntry entry(
      action, device_, block.address, block.bytes, block.stream.value_or(nullptr), pool_id,
      c10::getApproximateTime(), rules_.when >= RecordContext::ALLOC ? std::move(context) : nullptr,
      compile_contexts().empty() ? "N/A" : compile_contexts().back(), std::move(metadata));
  for (const auto& tracker : trackers_) tracker(entry);
  if (!rules_.is_enabled || std::ranges::find(rules_.skipped, action) != rules_.skipped.end())
    return;
  entries_.push_back(std::move(entry));
  while (entries_.size() > std::max<std::size_t>(rules_.most_entries, 1)) entries_.pop_front();
}

// PyTorch's viewer needs each block to lie in a segment, at every step of its history.
void Journal::catch_up_with(const std::vector<Range>& pages) {
  const std::size_t granule = pool_.device().granule;
  std::vector<Address> granules;
  for (const Range& page : pages) {
    for (Address at = page.start; at < page.end(); at += granule) granules.push_back(at);
  }
  const auto add_runs = [&](TraceEntry::Action action, const auto& all, const auto& except) {
    std::vector<Address> changed;
    std::ranges::set_difference(all, except, std::back_inserter(changed));
    for (auto next = changed.begin(); next != changed.end();) {
      BlockInfo run{*next};
      for (; next != changed.end() && *next == run.address + run.bytes; ++next)
        run.bytes += granule;
      add(action, run, {}, nullptr, "");
    }
  };
  add_runs(TraceEntry::SEGMENT_UNMAP, known_granules_, granules);
  add_runs(TraceEntry::SEGMENT_MAP, granules, known_granules_);
  known_granules_ = std::move(granules);
}

void Journal::note_allocation(const BlockInfo& block, MempoolId_t pool_id) {
  const Context context = gather(RecordContext::STATE);
  const std::size_t granule = pool_.device().granule;
  const Address first = round_down(block.address, granule);
  const Address end = round_up(block.address + block.bytes, granule);
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::lower_bound(known_granules_, end) -
                     std::ranges::lower_bound(known_granules_, first);
  if (static_cast<std::size_t>(known) != (end - first) / granule) catch_up_with(pool_.pages());
  if (context) contexts_[block.address] = context;
  add(TraceEntry::ALLOC, block, pool_id, context, native->getUserMetadata());
}

void Journal::note_free(const BlockInfo& block, MempoolId_t pool_id) {
  Context context = gather(RecordContext::ALL);
  const std::lock_guard lock(mutex_);
  if (const auto born = contexts_.extract(block.address); born && !context) context = born.mapped();
  for (const auto action : {TraceEntry::FREE_REQUESTED, TraceEntry::FREE_COMPLETED})
    add(action, block, pool_id, context, native->getUserMetadata());
}

void Journal::note(TraceEntry::Action action, const BlockInfo& block,
                   std::optional<std::string> metadata) {
  if (!is_kept_) return;
  const Context context = gather(RecordContext::STATE);
  const std::lock_guard lock(mutex_);
  add(action, block, {}, context, metadata ? std::move(*metadata) : native->getUserMetadata());
}

Context Journal::context_of(Address block) {
  const std::lock_guard lock(mutex_);
  const auto known = contexts_.find(block);
  return known != contexts_.end() ? known->second : nullptr;
}

std::vector<TraceEntry> Journal::entries(const std::vector<Range>& pages) {
  const std::lock_guard lock(mutex_);
  if (!rules_.is_enabled) return {};
  catch_up_with(pages);
  std::vector<TraceEntry> all(entries_.begin(), entries_.end());
  const auto to_nanoseconds = clock_->makeConverter();
  for (TraceEntry& entry : all) entry.time_.t_ = to_nanoseconds(entry.time_.approx_t_) / 1000;
  return all;
}

}  // namespace jitalloc::pytorch
