// Scenario 22. Forks while another thread allocates. The simulated driver aborts a child that
// calls it, and an alarm ends one that hangs.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "jitalloc/jitalloc.h"
#include "jitalloc/tests/support/fork.hpp"

namespace {

constexpr std::size_t kBytes = 8 << 20;
constexpr int kGpu = 0;
constexpr int kHost = -1;

// Only under a sanitizer, whose heap must be at rest for a fork.
std::atomic<bool> churn_is_held{false};

void expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "expected that %s; the last error is: %s\n", what, jitalloc_last_error());
  std::_Exit(1);
}

[[noreturn]] void be_child(void* on_gpu, char* on_host) {
  alarm(30);
  expect(jitalloc_free_checked(on_gpu, kBytes, kGpu, nullptr) == JITALLOC_OK,
         "a GPU free is ignored");
  expect(jitalloc_alloc(kBytes, kGpu, nullptr) == nullptr &&
             jitalloc_last_status() == JITALLOC_UNAVAILABLE &&
             std::strstr(jitalloc_last_error(), "fork") != nullptr,
         "a GPU allocation blames the fork");
  expect(*on_host == 1, "host blocks are inherited");
  *on_host = 2;
  expect(jitalloc_free_checked(on_host, kBytes, kHost, nullptr) == JITALLOC_OK,
         "a host free works");
  expect(jitalloc_validate(kHost) == JITALLOC_OK, "the host pool is whole");
#ifndef __SANITIZE_THREAD__  // which cannot start a thread here
  expect(jitalloc_alloc(8 * kBytes, kHost, nullptr) != nullptr, "the host pool grows");
#endif
  std::exit(0);  // NOLINT(concurrency-mt-unsafe): the exit handlers are part of the test
}

void churn(const std::stop_token& stop) {
  for (std::size_t round = 0; !stop.stop_requested(); ++round) {
    churn_is_held.wait(true);
    const int device = round % 2 == 0 ? kGpu : kHost;
    jitalloc_free(jitalloc_alloc(round % 7 << 20, device, nullptr), 0, device, nullptr);
    if (round % 5 == 0) jitalloc_trim(device, SIZE_MAX, nullptr);
  }
}

}  // namespace

int main() {
  void* const on_gpu = jitalloc_alloc(kBytes, kGpu, nullptr);
  auto* const on_host = static_cast<char*>(jitalloc_alloc(kBytes, kHost, nullptr));
  expect(on_gpu != nullptr && on_host != nullptr, "the parent allocates");
  *on_host = 1;
  const std::jthread other(churn);
  for (int round = 0; round < 100; ++round) {
    churn_is_held = jitalloc::test::kSanitized;
    const pid_t child = jitalloc::test::fork_with_sound_heap();
    if (child == 0) be_child(on_gpu, on_host);
    churn_is_held = false;
    churn_is_held.notify_one();
    int status = -1;
    expect(waitpid(child, &status, 0) == child && status == 0, "the child exits with 0");
    expect(*on_host == 1, "a child's writes stay its own");
  }
  expect(jitalloc_free_checked(on_gpu, kBytes, kGpu, nullptr) == JITALLOC_OK,
         "the parent's block is still live");
}
