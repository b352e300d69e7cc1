#include "jitalloc/allocator/paths/survey.hpp"

#include "jitalloc/allocator/paths/census.hpp"

namespace jitalloc {
namespace {

using Held = std::unique_lock<Mutex>;

// The books and the lanes, or as many of them as can be had in a moment.
struct InnerLocks {
  InnerLocks(PoolState& pool, bool takes_any) {
    const auto take = [&](Mutex& mutex) {
      if (!takes_any && !missed.empty()) return false;
      Held lock(mutex, time_now() + std::chrono::milliseconds(2));
      if (!lock) missed.push_back(&mutex);
      return held.emplace_back(std::move(lock)).owns_lock();
    };
    has_books = take(pool.books_mutex);
    for (Lane& lane : pool.lanes) {
      if (take(lane.mutex)) lanes.push_back(&lane);
    }
  }

  bool has_books = false;
  std::vector<const Lane*> lanes;
  std::vector<Held> held;
  std::vector<const Mutex*> missed;
};

void copy_records(PoolState& pool, const InnerLocks& locks, Census& census, Survey& survey) {
  if (locks.has_books) {
    census.count_books();
    for (const auto& note : pool.heaps) {
      if (auto heap = note.lock()) survey.heaps.push_back(std::move(heap));
    }
  }
  if (!locks.lanes.empty()) survey.history = pool.history.milestones();
  for (const Lane* lane : locks.lanes) {
    census.count(*lane);
    if (lane->blocks.size() == 0) continue;
    std::vector<Block>& blocks = survey.lanes.emplace_back(LaneSurvey{lane->stream, {}}).blocks;
    blocks.reserve(lane->blocks.size());
    lane->blocks.for_each([&](const Block& block) { blocks.push_back(block); });
  }
  survey.stuck_locks = locks.missed;
}

void survey_lanes(PoolState& pool, Deadline deadline, Census& census, Survey& survey) {
  for (;; pause_for(std::chrono::milliseconds(1))) {
    const bool is_last_try = time_now() >= deadline;
    const InnerLocks locks(pool, is_last_try);
    if (is_last_try || locks.missed.empty()) return copy_records(pool, locks, census, survey);
  }
}

}  // namespace

Survey take_survey(PoolState& pool, Deadline deadline) {
  Survey survey{pool.device->info().name, pool.device->info().capacity};
  Census census(pool);
  {
    const Held pages(pool.pages_mutex, deadline);
    survey_lanes(pool, deadline, census, survey);
    if (pages) {
      survey.pages = pool.pages.all();
    } else {
      survey.stuck_locks.push_back(&pool.pages_mutex);
    }
    survey.statistics = survey.stuck_locks.empty() ? census.finish() : census.finish_in_part();
  }
  const Statistics& now = survey.statistics;
  const Milestone last = survey.history.empty() ? Milestone() : survey.history.back();
  survey.history.push_back({last.epoch + 1, std::max(time_now(), last.time), now.live_bytes,
                            now.physical_bytes,
                            std::max(now.allocated_bytes, last.allocated_bytes)});
  survey.waiters = pool.budget.semaphore().waiters();
  return survey;
}

}  // namespace jitalloc
