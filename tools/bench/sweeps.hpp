// The orders in which models use their layers, and the best that any eviction rule could do.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <vector>

namespace jitalloc::bench {

inline std::vector<std::size_t> sweeps(std::size_t layers, std::size_t steps, bool goes_back) {
  std::vector<std::size_t> order;
  for (std::size_t step = 0; step < steps; ++step) {
    for (std::size_t layer = 0; layer < layers; ++layer) order.push_back(layer);
    for (std::size_t layer = layers; goes_back && layer != 0; --layer) order.push_back(layer - 1);
  }
  return order;
}

// Belady's rule, for layers of one size: evict the one that is next used last.
inline std::size_t fewest_fetches(const std::vector<std::size_t>& order, std::size_t room) {
  std::vector<std::size_t> next_use(order.size());
  std::map<std::size_t, std::size_t> upcoming;
  for (std::size_t now = order.size(); now-- != 0; upcoming[order[now]] = now) {
    next_use[now] = upcoming.try_emplace(order[now], order.size() + now).first->second;
  }
  std::set<std::size_t> residents;  // by their next use
  std::size_t fetches = 0;
  for (std::size_t now = 0; now < order.size(); ++now) {
    if (residents.erase(now) == 0) ++fetches;
    if (residents.size() == room) residents.erase(std::prev(residents.end()));
    residents.insert(next_use[now]);
  }
  return fetches;
}

}  // namespace jitalloc::bench
