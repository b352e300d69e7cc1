#include "jitalloc/tools/fuzz/oracle.hpp"

#include <algorithm>
#include <utility>

#include "jitalloc/tools/fuzz/board.hpp"

namespace jitalloc::fuzz {

std::vector<simulator::Extent> Oracle::extents_of(std::span<std::byte> memory) const {
  const auto address = reinterpret_cast<std::uint64_t>(memory.data());
  const std::size_t bytes = std::max<std::size_t>(memory.size(), 1);
  if (simulator_ == nullptr) return {{address, bytes}};
  std::vector<simulator::Extent> extents = simulator_->translate(address, bytes, 0);
  expect(!extents.empty(), "a live block is not mapped");
  return extents;
}

void Oracle::inherit(const Users& users, const Claim& claim, std::vector<WorkId>& pending) const {
  std::vector<WorkId> work = users.work;
  for (const auto& graph : users.graphs) {
    if (graph == claim.capture) {
      expect(users.freed_at[0] <= claim.time[0] && users.freed_at[1] <= claim.time[1],
             "a capture reused bytes out of dependency order");
      continue;
    }
    expect(!graph->alive, "bytes were reused while a graph can still replay on them");
    work.insert(work.end(), graph->launches.begin(), graph->launches.end());
  }
  for (const WorkId earlier : work) {
    if (simulator_ == nullptr || simulator_->has_finished(earlier)) continue;
    // A graph may be launched on any stream, so nothing may be pending on its memory.
    expect(!claim.capture && simulator_->precedes(earlier, claim.stream),
           "a stream got bytes before their last user had finished");
    if (std::ranges::find(pending, earlier) == pending.end()) pending.push_back(earlier);
  }
}

void Oracle::split_residue_at(std::uint64_t physical) {
  const auto above = freed_.lower_bound(physical);
  if (above == freed_.begin()) return;
  Residue& below = std::prev(above)->second;
  if (below.end <= physical) return;
  freed_.emplace_hint(above, physical, below);
  below.end = physical;
}

std::vector<WorkId> Oracle::claim(const Claim& claim) {
  expect(reinterpret_cast<std::uintptr_t>(claim.memory.data()) % 256 == 0,
         "a block is not aligned to 256 bytes");
  const std::lock_guard lock(mutex_);
  std::vector<WorkId> pending;
  for (const simulator::Extent& extent : extents_of(claim.memory)) {
    const std::uint64_t end = extent.physical + extent.bytes;
    const auto above = live_.lower_bound(end);
    expect(above == live_.begin() || std::prev(above)->second.end <= extent.physical,
           "two live blocks share physical bytes");
    live_.emplace_hint(above, extent.physical, Holding{end, claim.memory.data(), extent});

    split_residue_at(extent.physical);
    split_residue_at(end);
    for (auto residue = freed_.lower_bound(extent.physical);
         residue != freed_.end() && residue->first < end; residue = freed_.erase(residue)) {
      inherit(residue->second.users, claim, pending);
    }
  }
  ++totals_.live_blocks;
  totals_.live_bytes += claim.memory.size();
  totals_.peak_live_bytes = std::max(totals_.peak_live_bytes, totals_.live_bytes);
  return pending;
}

void Oracle::release(std::span<std::byte> memory, const Users& users) {
  const std::lock_guard lock(mutex_);
  for (const simulator::Extent& extent : extents_of(memory)) {
    const auto holding = live_.extract(extent.physical);
    expect(holding && holding.mapped().block == memory.data(),
           "a live block was moved to other physical bytes");
    // Without the simulated driver only addresses are known, and a graph's may be mapped anew.
    if (simulator_ != nullptr)
      freed_.emplace(extent.physical, Residue{holding.mapped().end, users});
  }
  --totals_.live_blocks;
  totals_.live_bytes -= memory.size();
}

void Oracle::note_launch(GraphLife& graph, WorkId work) {
  const std::lock_guard lock(mutex_);
  graph.launches.push_back(work);
}

void Oracle::note_end(GraphLife& graph) {
  const std::lock_guard lock(mutex_);
  graph.alive = false;
}

Oracle::Totals Oracle::totals() {
  const std::lock_guard lock(mutex_);
  return totals_;
}

std::size_t Oracle::occupied_page_bytes() {
  const std::lock_guard lock(mutex_);
  std::size_t bytes = 0;
  std::uint64_t last_page = 0;
  for (const auto& [physical, holding] : live_) {
    if (std::exchange(last_page, holding.extent.page) != holding.extent.page)
      bytes += holding.extent.page_bytes;
  }
  return bytes;
}

}  // namespace jitalloc::fuzz
