#include "jitalloc/allocator/lanes/withheld.hpp"

namespace jitalloc {

void Withheld::add(List& entry, const ArenaSet& arenas) {
  auto& graphs = entry.front().graphs;
  std::erase_if(graphs, [&](ArenaId graph) { return arenas.or_heir(graph) != graph; });
  List& queue = graphs.empty() ? for_streams_ : for_graphs_[graphs.front()];
  queue.splice(queue.end(), entry, entry.begin());
}

void Withheld::release_graph(ArenaId graph, const ArenaSet& arenas, const Fence& fence) {
  const auto held = for_graphs_.find(graph);
  if (held == for_graphs_.end()) return;
  while (!held->second.empty()) {
    if (fence) held->second.front().fences.push_back(fence);
    std::erase(held->second.front().graphs, graph);
    add(held->second, arenas);
  }
  for_graphs_.erase(held);
}

void Withheld::deliver(LaneSet& lanes, const ArenaSet& arenas) {
  for (auto entry = for_streams_.begin(); entry != for_streams_.end();) {
    if (!std::ranges::all_of(entry->fences, has_passed)) {
      ++entry;
      continue;
    }
    const ArenaId arena = arenas.or_heir(entry->arena);
    Lane& lane = entry->home != nullptr && arena == entry->arena ? *entry->home
                 : entry->unnamed                                ? lanes.unnamed(arena)
                                                                 : lanes.settled(arena);
    const std::lock_guard lock(lane.mutex);
    lane.put_freed(entry->range, entry->unnamed ? lane.timeline.mark_later() : kSettled);
    entry = for_streams_.erase(entry);
  }
}

bool Withheld::deliver_behind_waits(Lane& lane, Stream stream, std::size_t bytes,
                                    const ArenaSet& arenas) {
  const std::lock_guard lock(lane.mutex);
  std::size_t delivered = 0;
  for (auto entry = for_streams_.begin(); entry != for_streams_.end() && delivered < bytes;) {
    if (entry->unnamed || arenas.or_heir(entry->arena) != lane.key.arena) {
      ++entry;
      continue;
    }
    for (const Fence& fence : entry->fences) fence->wait_on_stream(stream);
    lane.put_freed(entry->range, lane.mark(stream));
    delivered += entry->range.bytes;
    entry = for_streams_.erase(entry);
  }
  return delivered != 0;
}

}  // namespace jitalloc
