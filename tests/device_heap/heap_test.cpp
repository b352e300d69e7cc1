// These run on CPU threads, and in the GPU check on a GPU.
#include <future>

#include "jitalloc/allocator/staging/records.hpp"
#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tests/device_heap/kernels.hpp"
#include "jitalloc/tests/support/catch.hpp"

namespace jitalloc::kernel::test {
namespace {

// Kernels run on blocking streams, so they are in order with the legacy one that is used here.
template <class Record>
class OnDevice {
 public:
  explicit OnDevice(std::size_t count = 1) : memory_(pool(0), count * sizeof(Record), nullptr) {
    pool(0).hardware().zero(memory_.bytes(), nullptr);
  }
  [[nodiscard]] Record* get() const { return static_cast<Record*>(memory_.data()); }
  [[nodiscard]] Record read() const { return read_records(stager(0), get(), 1, nullptr).front(); }

 private:
  Allocation memory_;
};

struct HeapTest {
  explicit HeapTest(std::size_t bytes, unsigned stripes = 2)
      : owner(pool(0), stager(0), bytes, nullptr, stripes) {}

  // The share of the heap that was asked for and given.
  double fill(u32 fewest, u32 doublings = 0) {
    const OnDevice<Tally> tally;
    launch(grid, Fill{heap, chains.get(), fewest, doublings, tally.get()});
    owner.validate();
    return static_cast<double>(tally.read().bytes) /
           static_cast<double>(owner.statistics().capacity_bytes);
  }

  void drain(u32 step = 1) { launch(grid, Drain{heap, chains.get(), step}); }

  Tally churn(u32 slots, u64 allocations, u32 most_doublings) {
    const OnDevice<Tally> tally;
    const OnDevice<u64> table(slots);
    launch(grid, Churn{heap, table.get(), slots, static_cast<u32>(allocations / threads),
                       most_doublings, tally.get()});
    owner.validate();
    CHECK(owner.statistics().faults.count == 0);
    return tally.read();
  }

  const Triple grid{kOnGpu ? 64U : 2U, 1, 1};
  const u32 threads = grid.x * kThreadsInBlock;
  DeviceHeap owner;
  const Heap heap = owner.for_kernels();
  const OnDevice<u64> chains{threads};
};

TEST_CASE("every size has the least class that holds it", "[device-heap]") {
  bool all_fit = class_of(kLargestSlot) == kClasses - 1;
  for (u32 bytes = 9; bytes <= kLargestSlot; ++bytes) {
    all_fit = all_fit && slot_bytes(class_of(bytes)) >= bytes &&
              slot_bytes(class_of(bytes) - 1) < bytes && slot_bytes(class_of(bytes)) % 16 == 0;
  }
  CHECK(all_fit);
}

TEST_CASE("blocks keep their contents through ten million operations", "[device-heap]") {
  HeapTest test(256 * MiB, 4);
  const Tally tally = test.churn(20'000, 5'300'000, 18);
  CHECK(tally.errors == 0);
  CHECK(tally.blocks > 5'100'000);
}

TEST_CASE("a heap that is always full stays whole", "[device-heap]") {
  HeapTest test(MiB);
  CHECK(test.churn(4000, 100'000, 14).errors == 0);
  CHECK(test.owner.statistics().refusals != 0);
}

TEST_CASE("a mutex is taken at most once for 64 small allocations", "[device-heap]") {
  HeapTest test(128 * MiB);
  const u64 blocks = test.churn(50'000, 500'000, 6).blocks;
  WARN(blocks / test.owner.statistics().mutex_acquisitions << " allocations for each acquisition");
  CHECK(test.owner.statistics().mutex_acquisitions * 64 <= blocks);
}

TEST_CASE("each size can fill the heap, after any other has been freed", "[device-heap]") {
  HeapTest test(64 * MiB);
  double least_share = 1;
  for (const u32 bytes :
       {4 << 20, 64, 8 << 10, 1 << 20, 256, 64 << 10, 128, 16 << 10, 128 << 10, 1 << 10}) {
    least_share = std::min(least_share, test.fill(bytes));
    test.drain();
  }
  HeapTest small(2 * MiB);
  for (const u32 bytes : {8, 32, 16}) {
    least_share = std::min(least_share, small.fill(bytes));
    small.drain();
  }
  double least_mixed = 1;
  for (const u32 doublings : {9, 12, 16}) {
    least_mixed = std::min(least_mixed, test.fill(16, doublings));
    test.drain();
  }
  WARN("one size fills " << least_share << ", and mixed sizes " << least_mixed);
  CHECK(least_share >= 0.9);
  CHECK(least_mixed >= 0.8);
  CHECK(test.owner.statistics().live_blocks == 0);
}

TEST_CASE("slots that are freed here and there are found again", "[device-heap]") {
  HeapTest test(4 * MiB);
  test.fill(256);
  const std::size_t full = test.owner.statistics().live_bytes;
  test.drain(50);
  REQUIRE(test.owner.statistics().live_bytes < full);
  test.fill(256);
  CHECK(test.owner.statistics().live_bytes == full);
}

TEST_CASE("a heap grows and resets between launches, within the pool's budget", "[device-heap]") {
  const std::size_t before = pool(0).statistics().live_bytes;
  HeapTest test(2 * MiB);
  test.fill(1024);
  test.owner.grow(6 * MiB);
  CHECK(pool(0).statistics().live_bytes >= before + 8 * MiB);
  CHECK(test.fill(1024) > 0.7);
  test.drain();
  CHECK(test.owner.statistics().faults.count == 0);
  test.fill(4096);
  test.owner.reset();
  CHECK(test.owner.statistics().live_blocks == 0);
  CHECK(test.fill(512) > 0.9);
  CHECK_THROWS_AS(test.owner.grow(100), InvalidArgument);
}

TEST_CASE("a kernel's mistakes reach the host, and change nothing", "[device-heap]") {
  const u32 bytes = GENERATE(64, 1 << 20);
  for (const auto& [mistake, fault] : {std::pair(Mistake::free_twice, Fault::double_free),
                                       std::pair(Mistake::free_inside, Fault::foreign_pointer),
                                       std::pair(Mistake::free_foreign, Fault::foreign_pointer),
                                       std::pair(Mistake::ask_too_much, Fault::none)}) {
    HeapTest test(4 * MiB);
    launch({}, Misuse{test.heap, mistake, bytes, test.chains.get()});
    const HeapStatistics after = test.owner.statistics();
    CHECK(after.faults.first == fault);
    CHECK(after.faults.count + after.refusals == 1);
    CHECK(after.live_blocks == 0);
    test.owner.validate();
  }
}

struct MutexTest {
  u64 call(LockCall what, u32 index = 0) const {
    launch({}, CallLock{locks.for_kernels(), what, index, tally.get()});
    return tally.read().counter;
  }

  const BlockMutexArray locks{pool(0), stager(0), 2, nullptr};
  const OnDevice<Tally> tally;
};

TEST_CASE_METHOD(MutexTest, "the exclusive mode keeps out its own block, with more blocks than fit",
                 "[device-heap]") {
  const Triple grid{kOnGpu ? 512U : 3U, 2, kOnGpu ? 8U : 2U};
  const u32 rounds = kOnGpu ? 1 : 3000;
  launch(grid, CountExclusively{locks.for_kernels(), rounds, tally.get()});
  CHECK(tally.read().counter == u64{rounds} * grid.x * grid.y * grid.z * kThreadsInBlock);
  CHECK(locks.faults().count == 0);
}

TEST_CASE_METHOD(MutexTest, "owners differ across a grid and across kernels", "[device-heap]") {
  CHECK(linear_index({32, 0, 0}, {64, 2, 1}) != linear_index({0, 1, 0}, {64, 2, 1}));
  const auto enter = [&] { launch({64, 2, 2}, EnterByBlock{locks.for_kernels(), tally.get()}); };
  auto other_kernel = std::async(std::launch::async, enter);
  enter();
  other_kernel.get();
  CHECK(tally.read().errors == 0);
  CHECK(tally.read().blocks == u64{2} * 256 * kThreadsInBlock);
  CHECK(locks.faults().count == 0);
}

TEST_CASE_METHOD(MutexTest, "an unlock by a non-owner is reported, and jams nothing",
                 "[device-heap]") {
  call(LockCall::unlock);
  call(LockCall::unlock_exclusively);
  CHECK(locks.faults().first == Fault::unlock_by_non_owner);
  CHECK(call(LockCall::try_lock) == 1);
  // Each launch has a block 0 of its own, and none of the later ones is the owner.
  call(LockCall::unlock);
  CHECK(call(LockCall::try_lock) == 0);
  call(LockCall::lock_exclusively, 1);
  call(LockCall::unlock_exclusively, 1);
  CHECK(call(LockCall::try_lock, 1) == 0);
  CHECK(call(LockCall::lock, 2) == 0);
  CHECK(locks.faults().count == 5);
}

}  // namespace
}  // namespace jitalloc::kernel::test
