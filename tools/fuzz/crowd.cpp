#include "jitalloc/tools/fuzz/crowd.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

#include "jitalloc/allocator/allocation.hpp"
#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/budgets/ledger.hpp"
#include "jitalloc/gpu/host_device.hpp"

namespace jitalloc::fuzz {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kSharedLimit = 256 * MiB;
constexpr unsigned kMostMembers = 16;

// The members' own account of their pages, kept apart from the ledger.
struct Notice {
  std::atomic<std::uint64_t> pages;  // a count of changes, above the MiB
  std::atomic<std::uint64_t> operations;
};
using Notices = std::array<Notice, kMostMembers>;
constexpr std::uint64_t kOneChange = 1 << 20;

void insist_that(bool holds, const char* finding) {
  if (!holds) throw std::runtime_error(finding);
}

// Only two passes that agree show one moment.
void check_total(const Notices& notices) {
  std::array<std::uint64_t, 2> passes{};
  std::uint64_t mebibytes = 0;
  for (std::uint64_t& pass : passes) {
    mebibytes = 0;
    for (const Notice& notice : notices) {
      const std::uint64_t word = notice.pages;
      pass += word / kOneChange;
      mebibytes += word % kOneChange;
    }
  }
  insist_that(passes[0] != passes[1] || mebibytes * MiB <= kSharedLimit,
              "the members passed their budget's limit");
}

[[noreturn]] void be_member(const std::string& budget, Notices& notices, Notice& own,
                            std::uint64_t seed) try {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  scheduler = nullptr;
  std::minstd_rand random(seed);
  const auto watch = [&](std::int64_t change) {
    own.pages += kOneChange + change / std::int64_t{MiB};
    check_total(notices);
  };
  Pool pool(make_host_device(0, GiB, watch),
            {.budget = budget, .guarantee = random() % 3 * 8 * MiB, .handover_timeout = 20ms});
  for (std::array<Allocation, 4> blocks;; ++own.operations) {
    Allocation& block = blocks.at(random() % blocks.size());
    block.reset();
    const std::size_t bytes = random() % (random() % 8 == 0 ? 96 * MiB : 16 * MiB);
    try {
      block = random() % 8 != 0 ? Allocation(pool, bytes, nullptr)
                                : Allocation(pool, bytes, nullptr, time_now() + 3ms);
    } catch (const OutOfMemory&) {
      blocks = {};
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "a member of the budget: %s\n", error.what());
  _exit(1);
}

class Crowd {
 public:
  Crowd(unsigned members, std::uint64_t seed)
      : random_(seed),
        pids_(std::min(members, kMostMembers)),
        name_(fmt::format("fuzz-{}", getpid())),
        notices_(*static_cast<Notices*>(mmap(nullptr, sizeof(Notices), PROT_READ | PROT_WRITE,
                                             MAP_SHARED | MAP_ANONYMOUS, -1, 0))) {
    Ledger::remove(name_);
    ledger_ = Ledger::create(name_, kSharedLimit, false);
    for (std::size_t member = 0; member < pids_.size(); ++member) start(member);
  }
  Crowd(const Crowd&) = delete;
  Crowd& operator=(const Crowd&) = delete;
  ~Crowd() {
    // None may run on beside the notice of one that has died.
    for (const pid_t pid : pids_) {
      if (pid > 0 && kill(pid, SIGSTOP) == 0)
        waitid(P_PID, pid, nullptr, WSTOPPED | WEXITED | WNOWAIT);
    }
    for (const pid_t pid : pids_) {
      if (pid > 0 && kill(pid, SIGKILL) == 0) waitpid(pid, nullptr, 0);
    }
    best_effort("removing a budget", [this] { Ledger::remove(name_); });
    munmap(&notices_, sizeof notices_);
  }

  // It is stopped first, at whatever instruction, so that its notice can be cleared before it dies.
  void replace_one(CrowdResult& result) {
    std::this_thread::sleep_for(std::chrono::microseconds(random_() % 3000));
    const std::size_t victim = random_() % pids_.size();
    const pid_t pid = pids_[victim];
    int status = 0;
    kill(pid, SIGSTOP);
    insist_that(waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status),
                "a member of the budget failed");
    if (random_() % 16 == 0) expect_progress(victim);
    notices_[victim].pages = (notices_[victim].pages / kOneChange + 1) * kOneChange;

    const auto killed_at = Clock::now();
    kill(pid, SIGKILL);
    wait_until("a dead member's share did not come back", [&] {
      return std::ranges::none_of(ledger_->members(),
                                  [&](const Seat* seat) { return seat->pid == pid; });
    });
    result.slowest_return =
        std::max<std::chrono::nanoseconds>(result.slowest_return, Clock::now() - killed_at);
    waitpid(pid, nullptr, 0);
    start(victim);
  }

  std::uint64_t expect_progress(std::optional<std::size_t> except) const {
    std::uint64_t operations = 0;
    for (std::size_t member = 0; member < pids_.size(); ++member) {
      const std::uint64_t before = notices_[member].operations;
      if (member != except)
        wait_until("a member of the budget hangs, or has failed",
                   [&] { return notices_[member].operations != before; });
      operations += before;
    }
    return operations;
  }

 private:
  static void wait_until(const char* finding, const std::function<bool()>& holds) {
    for (const auto deadline = Clock::now() + 8s; !holds(); std::this_thread::sleep_for(100us))
      insist_that(Clock::now() < deadline, finding);
  }

  void start(std::size_t member) {
    const std::uint64_t seed = random_();
    check_call((pids_[member] = fork()) >= 0, "fork");
    if (pids_[member] == 0) be_member(name_, notices_, notices_[member], seed);
  }

  std::minstd_rand random_;
  std::vector<pid_t> pids_;
  std::string name_;
  Notices& notices_;
  std::optional<Ledger> ledger_;
};

}  // namespace

CrowdResult run_crowd(unsigned members, unsigned kills, std::uint64_t seed) {
  Crowd crowd(members, seed);
  CrowdResult result;
  for (unsigned kill = 0; kill < kills; ++kill) crowd.replace_one(result);
  result.operations = crowd.expect_progress(std::nullopt);
  return result;
}

}  // namespace jitalloc::fuzz
