#include "jitalloc/allocator/out_of_memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "jitalloc/config/text.hpp"
#include "jitalloc/config/units.hpp"
#include "jitalloc/gpu/ordinals.hpp"

namespace jitalloc {
namespace {

std::string describe_request(std::size_t bytes, Refusal refusal, const Statistics& pool) {
  const std::size_t shortfall = pool.shortfall(bytes);
  std::string text = fmt::format("out of memory on {}: asked for {} ({} bytes)",
                                 name_of_device(pool.device), format_bytes(bytes), bytes);
  if (shortfall != 0) text += fmt::format(", short by {}", format_bytes(shortfall));
  if (refusal == Refusal::deadline_passed) text += ", and the deadline passed";
  if (refusal == Refusal::cancelled) text += ", and the wait was cancelled";
  if (refusal == Refusal::deadlock) text += ", and every job that holds memory is waiting for more";
  if (shortfall == 0 && refusal == Refusal::does_not_fit) {
    text += ", which could not be had in whole pages now";
  }
  return text + ".";
}

std::string describe_limit(const Statistics& pool) {
  return fmt::format(
      " Of the {} limit, {} is live, {} cached, {} awaiting streams, {} trapped in partly used "
      "pages, {} held by graphs, {} reserved and {} unused.",
      format_bytes(pool.limit_bytes), format_bytes(pool.live_bytes),
      format_bytes(pool.cached_bytes), format_bytes(pool.awaiting_bytes),
      format_bytes(pool.trapped_bytes), format_bytes(pool.graph_bytes),
      format_bytes(pool.reserved_bytes), format_bytes(pool.unused_bytes));
}

std::string describe_arenas(const Statistics& pool) {
  constexpr std::size_t kMostNamed = 3;
  std::string text;
  for (std::size_t i = 0; i < std::min(pool.arenas.size(), kMostNamed); ++i) {
    const ArenaUsage& arena = pool.arenas[i];
    if (arena.held_bytes == 0) break;
    text += fmt::format(" {} holds {}.", quote(arena.name), format_bytes(arena.held_bytes));
  }
  return text;
}

std::string describe_outside(const Statistics& pool) {
  std::string text;
  if (pool.process_limit_bytes) {
    text += fmt::format(" The whole process may hold {}, and ",
                        format_bytes(*pool.process_limit_bytes));
    text += pool.outside_bytes ? format_bytes(*pool.outside_bytes) + " of that is outside the pool."
                               : "its use outside the pool cannot be measured.";
  }
  if (pool.device_free_bytes && *pool.device_free_bytes < pool.unused_bytes) {
    text +=
        fmt::format(" The device has only {} free: other processes and libraries hold the rest.",
                    format_bytes(*pool.device_free_bytes));
  }
  return text;
}

std::string describe_budget(const Statistics& pool) {
  constexpr std::size_t kMostNamed = 4;
  if (!pool.budget) return "";
  const auto& [name, limit, room, members] = *pool.budget;
  std::string text = fmt::format(" The budget {} of {} has {} left for this process", name,
                                 format_bytes(limit), format_bytes(room));
  for (std::size_t i = 0; i < std::min(members.size(), kMostNamed); ++i) {
    text += fmt::format("{} process {} ({}) holds {}", i == 0 ? ":" : ",", members[i].pid,
                        printable(members[i].command), format_bytes(members[i].held_bytes));
    if (members[i].guaranteed_bytes > members[i].held_bytes)
      text += " and is guaranteed " + format_bytes(members[i].guaranteed_bytes);
  }
  return text + ".";
}

}  // namespace

OutOfMemory::OutOfMemory(std::size_t requested_bytes, Refusal refusal, Statistics statistics)
    : Error(ErrorCode::out_of_memory, describe_request(requested_bytes, refusal, statistics) +
                                          describe_limit(statistics) + describe_arenas(statistics) +
                                          describe_outside(statistics) +
                                          describe_budget(statistics)),
      requested_bytes_(requested_bytes),
      refusal_(refusal),
      statistics_(std::make_shared<const Statistics>(std::move(statistics))) {}

OutOfMemory::OutOfMemory(const OutOfMemory& unexplained, const Verdict& verdict,
                         const std::string& message)
    : Error(ErrorCode::out_of_memory, message),
      requested_bytes_(unexplained.requested_bytes_),
      refusal_(unexplained.refusal_),
      cause_(verdict.cause),
      statistics_(unexplained.statistics_) {}

}  // namespace jitalloc
