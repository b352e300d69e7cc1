// All that a pool has, and the locks that guard it. They are taken in this order: sleep, pages,
// books, then lanes from the newest to the oldest. Only the first two are held while the driver
// maps.
#pragma once

#include <limits>
#include <unordered_map>

#include "jitalloc/allocator/budgets/pleas.hpp"
#include "jitalloc/allocator/heap_note.hpp"
#include "jitalloc/allocator/lanes/declared_uses.hpp"
#include "jitalloc/allocator/lanes/live_peak.hpp"
#include "jitalloc/allocator/lanes/nap.hpp"
#include "jitalloc/allocator/pages/page_map.hpp"
#include "jitalloc/allocator/pages/page_policy.hpp"
#include "jitalloc/allocator/recording/recorder.hpp"
#include "jitalloc/allocator/relief.hpp"
#include "jitalloc/allocator/witness.hpp"

namespace jitalloc {

inline constexpr std::size_t kEverything = std::numeric_limits<std::size_t>::max();

// When the pool next gives idle pages back.
struct ReclaimSchedule {
  Deadline next_decay{};
  Deadline last_repayment{};
  Clock::duration repayment_pause{};
};

struct PoolState {
  PoolState(std::unique_ptr<Device> hardware, const Settings& chosen, bool serviced,
            Witness* shown_by)
      : device(std::move(hardware)),
        recorder(chosen.record ? std::make_unique<Recorder>(*chosen.record, device->info().ordinal)
                               : nullptr),
        settings(chosen),
        is_serviced(serviced),
        witness(shown_by),
        addresses(*device, std::max(device->info().capacity, settings.limit.of(0))),
        lanes(*device, addresses.geometry()),
        budget(*device, settings),
        pages(*device, addresses, budget, physical_bytes) {}

  // No stream holds the CPU back, so what it may write must have no work queued on any.
  [[nodiscard]] Stream first_user(Stream asked_for) const noexcept {
    return device->info().is_pinned ? any_stream() : asked_for;
  }

  [[nodiscard]] Origin origin_in(const ThreadScope& scope) const noexcept {
    return {scope.tag, scope.library, history.epoch()};
  }

  // The last step of every allocation.
  [[nodiscard]] void* hand_out(Address address, std::size_t bytes, Stream stream) const noexcept {
    if (recorder) [[unlikely]]
      recorder->note(Action::allocate, address, bytes, stream);
    return reinterpret_cast<void*>(address);
  }

  // The last step of every free. The block's lane is locked.
  void forget(Lane& home, Block* block, Stream freed_on) const noexcept {
    if (recorder) [[unlikely]]
      recorder->note(Action::free, block->address(), block->bytes, freed_on);
    home.forget(block);
  }

  // Hits read these.
  const std::unique_ptr<Device> device;
  const std::unique_ptr<Recorder> recorder;
  // A free that leaves a range this long gives back the room that the pool owes to others.
  std::atomic<std::size_t> repay_at{kEverything};
  // Set while a request collects every range there is. Others then queue instead of taking any.
  std::atomic<bool> gathering{false};
  std::atomic<Relief*> relief{nullptr};
  History history{physical_bytes};
  const Settings settings;
  const bool is_serviced;
  Witness* const witness;
  std::atomic<std::size_t> physical_bytes{0};
  std::atomic<std::uint64_t> refusals{0};
  PoolState* next_in_process = nullptr;
  AddressSpace addresses;  // its vacant sets belong to the pages lock
  LaneSet lanes;
  LivePeak peak{history};

  Mutex sleep_mutex{"sleep"};

  // A lane is retired or orphaned only under both of the locks below.
  alignas(kCacheLine) Mutex pages_mutex{"pages"};
  Budget budget;
  PageMap pages;
  Churn churn;
  ReclaimSchedule schedule;

  alignas(kCacheLine) Mutex books_mutex{"books"};
  ArenaSet arenas;
  Withheld withheld;
  std::unordered_map<Address, DeclaredUses> uses;
  std::vector<std::weak_ptr<const HeapNote>> heaps;
  std::list<Nap> naps;                 // one is added or erased only under the sleep lock as well
  Lane* last_home = &lanes.settled();  // where the last block freed from afar was found
  std::size_t sweep_at = 0;            // this many lanes call for a sweep of the unused ones
  int announced_captures = 0;
  bool any_stream_used = false;
  bool warned_of_stream = false;

  std::optional<Responder> responder;
};

}  // namespace jitalloc
