#include "jitalloc/tools/fuzz/shrink.hpp"

#include <algorithm>

#include "jitalloc/locking/scheduler.hpp"
#include "jitalloc/tools/fuzz/board.hpp"
#include "jitalloc/tools/fuzz/isolate.hpp"
#include "jitalloc/tools/fuzz/run.hpp"

namespace jitalloc::fuzz {
namespace {

using namespace std::chrono_literals;

class Shrinker {
 public:
  explicit Shrinker(Failure failure) : best_(std::move(failure)) {}

  Failure finish() {
    for (std::size_t before = 0; before != best_.program.steps.size();) {
      before = best_.program.steps.size();
      simplify_setup();
      drop_steps();
    }
    simplify_steps();
    return std::move(best_);
  }

 private:
  // Keeps the candidate if it still fails.
  bool fails(Program candidate) {
    if (Clock::now() > deadline_ || candidate == best_.program) return false;
    const auto finding = isolate({2s, true}, [&] { try_nearby(candidate); });
    if (!finding) return false;
    candidate.setup = board().setup;
    best_ = {std::move(candidate), *finding};
    return true;
  }

  // Any change shifts the schedule and the number of the failing call, so a few others are tried.
  static void try_nearby(Program program) {
    Setup& setup = program.setup;
    const Exposure exposure = run(program);
    std::uint64_t& fault = setup.fail_allocation != 0 ? setup.fail_allocation
                           : setup.poison_call != 0   ? setup.poison_call
                                                      : setup.fail_call;
    if (fault != 0) {
      fault = std::min(fault,
                       &fault == &setup.fail_allocation ? exposure.allocations : exposure.calls) +
              1;
      for (int tries = 0; tries < 100 && --fault != 0; ++tries) run(program);
      return;
    }
    for (std::size_t steps = 0; setup.threads > 1 && steps < 2000;
         steps += program.steps.size() + 50) {
      if (setup.schedule != 0) ++setup.schedule;
      run(program);
    }
  }

  void simplify_setup() {
    Program scheduled = best_.program;
    scheduled.setup.service = scheduled.setup.stall_every = 0;
    scheduled.setup.schedule = std::max<std::uint64_t>(scheduled.setup.schedule, 1);
    for (const std::uint64_t threads :
         {std::uint64_t{1}, std::uint64_t{2}, scheduled.setup.threads}) {
      Program fewer = scheduled;
      fewer.setup.threads = std::min(threads, scheduled.setup.threads);
      for (Step& step : fewer.steps) step.thread %= threads;
      if (fails(fewer)) return;
    }
  }

  void drop_steps() {
    for (auto length = std::ssize(best_.program.steps) / 2; length != 0; length /= 2) {
      for (auto end = std::ssize(best_.program.steps); end > 0 && Clock::now() < deadline_;
           end -= length) {
        Program shorter = best_.program;
        shorter.steps.erase(shorter.steps.begin() + std::max<std::ptrdiff_t>(end - length, 0),
                            shorter.steps.begin() + end);
        fails(shorter);
      }
    }
  }

  void simplify_steps() {
    for (std::size_t step = 0; step < best_.program.steps.size() && Clock::now() < deadline_;
         ++step) {
      for (const auto field : {&Step::choice, &Step::bytes, &Step::stream, &Step::slot}) {
        Program plainer = best_.program;
        plainer.steps[step].*field = 0;
        fails(plainer);
      }
    }
  }

  Failure best_;
  Deadline deadline_ = Clock::now() + 20s;
};

}  // namespace

Failure shrink(Failure failure) { return Shrinker(std::move(failure)).finish(); }

}  // namespace jitalloc::fuzz
