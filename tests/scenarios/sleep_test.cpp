#include "jitalloc/tests/support/gpu_test.hpp"

namespace jitalloc::test {
namespace {

class SleepTest : public GpuTest {
 public:
  SleepTest() { make_sleepable(tag); }

  Allocation painted(std::size_t bytes, unsigned char value) {
    const TagScope scope("nap");
    Allocation block(pool, bytes, stream);
    paint(block, value);
    return block;
  }
  std::size_t sleep(Contents contents = Contents::keep) {
    return pool.sleep(tag, contents, &stager);
  }
  void wake() { pool.wake(tag, &stager); }

  const TagId tag = tag_named("nap");
  const OwnedStream stream;
  Pool pool = pool_of(400 * MiB);
  Pool pinned{make_cuda_device(pinned_for(0)), {.limit = 64 * MiB}};
  Stager stager{pinned};
};

TEST_CASE_METHOD(SleepTest, "scenario 18: a failed wake can be tried again",
                 "[scenarios][simulated]") {
  std::vector<Allocation> blocks;
  for (unsigned char i = 0; i < 10; ++i) blocks.push_back(painted(16 * MiB, i));
  CHECK(sleep() == 160 * MiB);
  CHECK(sleep() == 0);
  CHECK(pool.statistics().physical_bytes == 0);
  blocks.resize(7);

  simulator->intercept([creates = 0](std::string_view call) mutable {
    return call == "cuMemCreate" && ++creates >= 4 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
  });
  CHECK_THROWS_AS(wake(), OutOfMemory);
  heal();
  CHECK(pool.statistics().physical_bytes == 0);
  wake();
  wake();
  for (unsigned char i = 0; i < 7; ++i) CHECK(holds(blocks[i], i, stream));
  CHECK(pool.statistics().live_bytes == 7 * (16 * MiB));
  pool.validate();
}

TEST_CASE_METHOD(SleepTest, "a wake that loses a race for memory looks again",
                 "[scenarios][simulated]") {
  const Allocation block = painted(16 * MiB, 7);
  sleep();
  simulator->intercept([creates = 0](std::string_view call) mutable {
    return call == "cuMemCreate" && ++creates == 1 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
  });
  wake();
  CHECK(holds(block, 7, stream));
}

TEST_CASE_METHOD(SleepTest, "scenario 19: sleepable memory does not fragment", "[scenarios]") {
  std::vector<Allocation> blocks;
  for (unsigned char i = 0; i < 20; ++i) blocks.push_back(painted(16 * MiB, i));
  for (unsigned char i = 0; i < 20; ++i) blocks[i] = painted(17 * MiB, i);
  CHECK(sleep() >= 340 * MiB);
  wake();
  for (unsigned char i = 0; i < 20; ++i) CHECK(holds(blocks[i], i, stream));
}

TEST_CASE_METHOD(SleepTest, "scenario 27: sleep waits for queued work", "[scenarios]") {
  const Gate gate(*context, stream, 100ms);
  const Allocation block = painted(64 * MiB, 1);
  const Sample written(*context, block.data(), block.size(), stream);
  std::size_t released = 0;
  std::jthread([&] { released = sleep(Contents::discard); }).join();
  CHECK(released == 64 * MiB);
  synchronize(stream);
  CHECK(written.is_all(1));
}

TEST_CASE_METHOD(SleepTest, "a graph replays on memory that has slept", "[scenarios]") {
  const Allocation block = painted(8 * MiB, 1);
  const Graph graph(stream, [&] { paint(block, 2); });
  CHECK(sleep(Contents::discard) == 8 * MiB);
  std::ignore = Allocation(pool, 400 * MiB, stream);
  wake();
  graph.launch(stream);
  CHECK(holds(block, 2, stream));
}

TEST_CASE_METHOD(SleepTest, "exported memory is refused sleep, with the reason", "[scenarios]") {
  const Allocation block = painted(8 * MiB, 1);
  std::ignore = pool.share(block.data());
  CHECK_THROWS_WITH(sleep(), Catch::Contains("exported"));
  CHECK(holds(block, 1, stream));
}

}  // namespace
}  // namespace jitalloc::test
