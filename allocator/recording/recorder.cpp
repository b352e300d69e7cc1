#include "jitalloc/allocator/recording/recorder.hpp"

#include <unistd.h>

#include <ctime>
#include <thread>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/config/background_thread.hpp"
#include "jitalloc/locking/doorbell.hpp"
#include "jitalloc/locking/mutex.hpp"

namespace jitalloc {
namespace {

// The kernel's tick is the resolution. A finer clock would cost more than all the rest.
std::uint32_t millisecond_of_day() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return static_cast<std::uint32_t>(now.tv_sec % 86'400 * 1000 + now.tv_nsec / 1'000'000);
}

std::uint32_t own_thread_number() {
  [[gnu::tls_model("initial-exec")]] static constinit thread_local pid_t number = 0;
  if (number == 0) [[unlikely]]
    number = gettid();
  return static_cast<std::uint32_t>(number);
}

}  // namespace

struct Recorder::Ring {
  static constexpr std::uint64_t kSlots = 1 << 15;
  static constexpr std::uint64_t kBatch = kSlots / 8;

  struct Slot {
    LoggedEvent event;
    std::atomic<std::uint64_t> tickets_done{0};  // one more than the ticket of its event
  };

  Ring(const std::filesystem::path& path, int device) : file(path, device) {}

  void write_until_stopped() {
    // The longest that an event waits for the file, and so what a killed process may lose.
    constexpr auto kLongestWait = std::chrono::milliseconds(5);
    while (!stopped) {
      const std::uint32_t seen = calls;
      if (write_batch() < kBatch) sleep_on(calls, seen, kNever, kLongestWait);
    }
  }

  std::uint64_t write_batch() {
    const std::uint64_t first = written.load(std::memory_order_relaxed);
    std::uint64_t ticket = first;
    for (; ticket < first + kBatch; ++ticket) {
      const Slot& slot = slots[ticket % kSlots];
      if (slot.tickets_done.load(std::memory_order_acquire) != ticket + 1) break;
      file.add(slot.event);
    }
    file.flush();
    written.store(ticket, std::memory_order_release);
    progress.ring();
    return ticket - first;
  }

  void call_writer() noexcept {
    ++calls;
    wake_sleepers(calls, 1);
  }

  // Returns false if the writer has stopped instead.
  [[gnu::noinline]] bool wait_for_writer(std::uint64_t tickets) noexcept {
    if (stopped) return false;
    call_writer();
    progress.wait_until(kNever, [&] { return written >= tickets || stopped; });
    return !stopped;
  }

  alignas(kCacheLine) std::atomic<std::uint64_t> next_ticket{0};
  alignas(kCacheLine) std::atomic<std::uint64_t> written{0};
  std::atomic<bool> stopped{false};
  std::atomic<std::uint32_t> calls{0};
  Doorbell progress;
  alignas(kCacheLine) LogFile file;
  std::array<Slot, kSlots> slots;
};

Recorder::Recorder(const std::filesystem::path& path, int device)
    : ring_(std::make_shared<Ring>(path, device)) {
  // Only this thread writes, and it takes no signals: a full disk or a closed pipe kills nobody.
  start_background_thread("jitalloc-record", [ring = ring_] {
    best_effort("recording, which now stops,", [&] { ring->write_until_stopped(); });
    ring->stopped = true;
    ring->progress.ring();
  });
}

Recorder::~Recorder() {
  flush();
  if (!ring_->stopped.exchange(true)) ring_->file.unlock();
}

void Recorder::note(Action action, Address address, std::size_t bytes, Stream stream) noexcept {
  Ring& ring = *ring_;
  const std::uint64_t ticket = ring.next_ticket.fetch_add(1, std::memory_order_relaxed);
  if (ticket - ring.written.load(std::memory_order_acquire) >= Ring::kSlots) [[unlikely]] {
    if (!ring.wait_for_writer(ticket - Ring::kSlots + 1)) return;
  }
  Ring::Slot& slot = ring.slots[ticket % Ring::kSlots];
  slot.event = {address, handle_of(stream), bytes, millisecond_of_day(), own_thread_number(),
                action};
  slot.tickets_done.store(ticket + 1, std::memory_order_release);
  if (ticket % (Ring::kSlots / 2) == 0) [[unlikely]]
    ring.call_writer();
}

void Recorder::flush() noexcept { ring_->wait_for_writer(ring_->next_ticket); }

void Recorder::stop_after_fork() noexcept {
  ring_->stopped = true;
  ring_->file.close();
}

}  // namespace jitalloc
