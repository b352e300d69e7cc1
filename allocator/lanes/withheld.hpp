// Freed ranges that wait for more than their own stream: for a declared use on another, or for a
// graph to die. They join a lane afterwards. Guarded by the pool's books lock.
#pragma once

#include <list>
#include <map>
#include <vector>

#include "jitalloc/allocator/lanes/arena_set.hpp"
#include "jitalloc/allocator/lanes/lane_set.hpp"

namespace jitalloc {

struct WithheldRange {
  [[nodiscard]] bool waits() const { return !fences.empty() || !graphs.empty(); }

  Range range;
  ArenaId arena = kDefaultArena;
  std::vector<Fence> fences;
  std::vector<ArenaId> graphs;
  // Some of its work has no fence, so it goes on to the unnamed lane.
  bool unnamed = false;
  // In a fixed arena, it goes back to this lane instead for as long as the arena lasts.
  Lane* home = nullptr;
};

class Withheld {
 public:
  using List = std::list<WithheldRange>;

  // Takes the list's one entry, or throws and takes nothing.
  void add(List& entry, const ArenaSet& arenas);
  // Ranges that this graph held go on to wait for whatever else they need, and for the fence.
  void release_graph(ArenaId graph, const ArenaSet& arenas, const Fence& fence = nullptr);
  // Moves the ranges whose wait is over to their arena's lanes.
  void deliver(LaneSet& lanes, const ArenaSet& arenas);
  // Moves the arena's ranges to a stream's lane, behind waits on that stream, until it has
  // taken `bytes` or there are no more. Returns whether any moved.
  bool deliver_behind_waits(Lane& lane, Stream stream, std::size_t bytes, const ArenaSet& arenas);

  [[nodiscard]] const List& for_streams() const { return for_streams_; }
  [[nodiscard]] const std::map<ArenaId, List>& for_graphs() const { return for_graphs_; }

 private:
  List for_streams_;
  std::map<ArenaId, List> for_graphs_;
};

}  // namespace jitalloc
