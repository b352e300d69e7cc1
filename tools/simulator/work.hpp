// Queued work. Nothing runs until something waits for it, so a missing wait always shows.
#pragma once

#include <map>

#include "jitalloc/tools/simulator/memory.hpp"

namespace jitalloc::simulator {

struct Task {
  std::function<bool()> run;  // false while a gate holds it back
  std::vector<Span> touches;
};

// The work that whatever comes next must follow.
using Frontier = std::vector<WorkId>;

class WorkQueue {
 public:
  WorkId add(Task task, Frontier after);
  // Adds `more` to the frontier, and drops what has finished.
  void join(Frontier& frontier, const Frontier& more) const;

  // Runs the frontier and all that it follows. False if a gate stopped it.
  bool finish(const Frontier& frontier);
  void run_some(std::size_t count, std::uint64_t seed);

  [[nodiscard]] bool has_finished(const Frontier& frontier) const;
  [[nodiscard]] bool precedes(WorkId work, Frontier frontier) const;
  [[nodiscard]] bool touches(Span span) const;

 private:
  struct Work {
    Task task;
    Frontier after;
  };

  bool run(WorkId id);

  std::map<WorkId, Work> pending_;
  WorkId next_ = 1;
};

}  // namespace jitalloc::simulator
