// Timing on a machine that is doing other things too.
#pragma once

#include <algorithm>
#include <barrier>
#include <chrono>
#include <limits>
#include <thread>
#include <vector>

namespace jitalloc::bench {

template <class Work>
double nanoseconds_for(Work&& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

// The best of several rounds, in each of which all threads call `work(thread, round)` at once.
// Round 0 warms up, and does not count.
template <class Work>
double best_round_ns(int threads, int rounds, Work&& work) {
  std::vector<std::chrono::steady_clock::time_point> ends;
  ends.reserve(static_cast<std::size_t>(rounds) + 1);
  std::barrier end_of_round(threads,
                            [&]() noexcept { ends.push_back(std::chrono::steady_clock::now()); });
  {
    std::vector<std::jthread> workers(static_cast<std::size_t>(threads));
    for (std::size_t thread = 0; thread < workers.size(); ++thread) {
      workers[thread] = std::jthread([&, thread] {
        for (int round = 0; round <= rounds; ++round) {
          work(thread, round);
          end_of_round.arrive_and_wait();
        }
      });
    }
  }
  double best = std::numeric_limits<double>::infinity();
  for (std::size_t i = 1; i < ends.size(); ++i) {
    best = std::min(best, std::chrono::duration<double, std::nano>(ends[i] - ends[i - 1]).count());
  }
  return best;
}

// What one call of `operation(thread)` takes, while that many threads repeat it.
template <class Operation>
double ns_per_call(int threads, Operation&& operation) {
  constexpr int kCalls = 200'000;
  return best_round_ns(threads, 20,
                       [&](std::size_t thread, int /*round*/) {
                         for (int call = 0; call < kCalls; ++call) operation(thread);
                       }) /
         kCalls;
}

}  // namespace jitalloc::bench
