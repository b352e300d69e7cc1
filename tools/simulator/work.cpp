#include "jitalloc/tools/simulator/work.hpp"

#include <algorithm>
#include <random>
#include <set>

namespace jitalloc::simulator {

WorkId WorkQueue::add(Task task, Frontier after) {
  pending_.emplace(next_, Work{std::move(task), std::move(after)});
  return next_++;
}

void WorkQueue::join(Frontier& frontier, const Frontier& more) const {
  for (const WorkId id : more) {
    if (std::ranges::find(frontier, id) == frontier.end()) frontier.push_back(id);
  }
  std::erase_if(frontier, [this](WorkId id) { return !pending_.contains(id); });
}

bool WorkQueue::run(WorkId id) {
  const auto work = pending_.find(id);
  if (!work->second.task.run()) return false;
  pending_.erase(work);
  return true;
}

bool WorkQueue::finish(const Frontier& frontier) {
  for (Frontier stack = frontier; !stack.empty();) {
    const auto work = pending_.find(stack.back());
    if (work == pending_.end()) {
      stack.pop_back();
    } else if (!has_finished(work->second.after)) {
      stack.insert(stack.end(), work->second.after.begin(), work->second.after.end());
    } else if (!run(work->first)) {
      return false;
    }
  }
  return true;
}

void WorkQueue::run_some(std::size_t count, std::uint64_t seed) {
  std::minstd_rand random(seed);
  for (; count != 0 && !pending_.empty(); --count) {
    auto work = pending_.lower_bound(pending_.begin()->first +
                                     random() % (next_ - pending_.begin()->first));
    if (work == pending_.end()) work = pending_.begin();
    finish({work->first});
  }
}

bool WorkQueue::has_finished(const Frontier& frontier) const {
  return std::ranges::none_of(frontier, [this](WorkId id) { return pending_.contains(id); });
}

bool WorkQueue::precedes(WorkId work, Frontier frontier) const {
  if (!pending_.contains(work)) return true;
  std::set<WorkId> seen;
  while (!frontier.empty()) {
    const WorkId id = frontier.back();
    frontier.pop_back();
    if (id == work) return true;
    const auto later = pending_.find(id);
    if (id < work || later == pending_.end() || !seen.insert(id).second) continue;
    frontier.insert(frontier.end(), later->second.after.begin(), later->second.after.end());
  }
  return false;
}

bool WorkQueue::touches(Span span) const {
  return std::ranges::any_of(pending_, [&](const auto& entry) {
    return std::ranges::any_of(entry.second.task.touches,
                               [&](Span other) { return span.overlaps(other); });
  });
}

}  // namespace jitalloc::simulator
