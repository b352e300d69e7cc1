// All that a pool has, and the locks that guard it. They are taken in this order: pages, books,
// then lanes from the newest to the oldest. Only the first is held while the driver maps.
#pragma once

#include <limits>
#include <unordered_map>

#include "jitalloc/allocator/lanes/declared_uses.hpp"
#include "jitalloc/allocator/lanes/live_peak.hpp"
#include "jitalloc/allocator/pages/page_map.hpp"
#include "jitalloc/allocator/relief.hpp"

namespace jitalloc {

inline constexpr std::size_t kEverything = std::numeric_limits<std::size_t>::max();

// When the pool next gives idle pages back.
struct ReclaimSchedule {
  Deadline next_decay{};
  Deadline last_repayment{};
  Clock::duration repayment_pause{};
};

struct PoolState {
  PoolState(std::unique_ptr<Device> hardware, const Settings& chosen, bool serviced)
      : device(std::move(hardware)),
        settings(chosen),
        is_serviced(serviced),
        addresses(*device, std::max(device->info().capacity, settings.limit.of(0))),
        lanes(*device, addresses.geometry()),
        budget(*device, settings),
        pages(*device, addresses, budget) {}

  // No stream holds the CPU back, so what it may write must have no work queued on any.
  [[nodiscard]] Stream first_user(Stream asked_for) const noexcept {
    return device->info().is_pinned ? any_stream() : asked_for;
  }

  // Hits read these.
  const std::unique_ptr<Device> device;
  // A free that leaves a range this long gives back the room that the pool owes to others.
  std::atomic<std::size_t> repay_at{kEverything};
  // Set while a request collects every range there is. Others then queue instead of taking any.
  std::atomic<bool> gathering{false};
  std::atomic<Relief*> relief{nullptr};
  const Settings settings;
  const bool is_serviced;
  PoolState* next_in_process = nullptr;
  AddressSpace addresses;  // its vacant sets belong to the pages lock
  LaneSet lanes;
  LivePeak peak;

  // A lane is retired or orphaned only under both of the locks below.
  alignas(kCacheLine) Mutex pages_mutex{"pages"};
  Budget budget;
  PageMap pages;
  ReclaimSchedule schedule;

  alignas(kCacheLine) Mutex books_mutex{"books"};
  ArenaSet arenas;
  Withheld withheld;
  std::unordered_map<Address, DeclaredUses> uses;
  Lane* last_home = &lanes.settled();  // where the last block freed from afar was found
  std::size_t sweep_at = 0;            // this many lanes call for a sweep of the unused ones
  int announced_captures = 0;
  bool any_stream_used = false;
  bool warned_of_stream = false;
};

}  // namespace jitalloc
