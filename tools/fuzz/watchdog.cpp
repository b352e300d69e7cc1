#include "jitalloc/tools/fuzz/watchdog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>

#include "jitalloc/locking/waits.hpp"
#include "jitalloc/tools/fuzz/board.hpp"

namespace jitalloc::fuzz {
namespace {

std::array<std::atomic<ThreadId>, kMostThreads> numbered_threads;

std::string name_of(ThreadId thread) {
  const auto* const known =
      std::ranges::find(numbered_threads, thread, [](const auto& id) { return id.load(); });
  return known == numbered_threads.end()
             ? "another thread"
             : fmt::format("thread {}", known - numbered_threads.begin());
}

}  // namespace

void name_this_thread(std::size_t number) {
  for (auto& id : numbered_threads) {
    ThreadId reused = this_thread();
    id.compare_exchange_strong(reused, kNoThread);
  }
  numbered_threads.at(number) = this_thread();
}

void report_hang(std::string_view symptom) {
  std::string text = fmt::format("a hang: {}", symptom);
  for (const Wait& wait : current_waits()) {
    text += fmt::format("\n  {} awaits {}", name_of(wait.thread), wait.what);
    if (wait.holder != kNoThread) text += fmt::format(", which {} holds", name_of(wait.holder));
  }
  report_finding(text);
}

std::jthread start_watchdog(std::chrono::seconds patience) {
  return std::jthread([patience](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    constexpr std::chrono::seconds kTick(1);
    for (std::chrono::seconds still{}; still < patience;) {
      const std::uint64_t heartbeat = board().heartbeat;
      if (sleeper.wait_for(lock, stop, kTick, [&] { return stop.stop_requested(); })) return;
      still = board().heartbeat == heartbeat ? still + kTick : still.zero();
    }
    report_hang(fmt::format("nothing finished in {} s", patience.count()));
  });
}

}  // namespace jitalloc::fuzz
