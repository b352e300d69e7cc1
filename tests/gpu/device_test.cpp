#include "jitalloc/tests/support/gpu_test.hpp"

namespace jitalloc::test {
namespace {

CUcontext current_context() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}

TEST_CASE_METHOD(GpuTest, "a thread with no context can allocate, and keeps having none", "[gpu]") {
  const OwnedStream stream;
  Pool pool = pool_of(64 * MiB);
  Allocation block;
  CUcontext afterwards = current_context();
  std::jthread([&] {
    Allocation(pool, MiB, nullptr).reset();
    block = {pool, MiB, stream};
    afterwards = current_context();
  }).join();
  CHECK(afterwards == nullptr);
  paint(block, 1);
  CHECK(holds(block, 1, stream));
}

TEST_CASE_METHOD(GpuTest, "a peer reaches present, moved and future blocks", "[gpu]") {
  if (count_cuda_devices() < 2) {
    WARN("this needs two GPUs");
    return;
  }
  Pool pool = pool_of(16 * MiB);
  Allocation hole(pool, 4 * MiB, nullptr);
  Allocation present(pool, 4 * MiB, nullptr);
  pool.enable_peer(1);
  hole.reset();
  Allocation future(pool, 12 * MiB, nullptr);

  rig::Context peer(1);
  CUcontext peers_context = current_context();
  const OwnedStream peers_stream;
  for (Allocation* block : {&present, &future}) {
    block->set_stream(peers_stream);
    paint(*block, 5);
    CHECK(holds(*block, 5, peers_stream));
    block->reset();
  }
  CHECK(current_context() == peers_context);
  CHECK(pool.trim() == 16 * MiB);
}

TEST_CASE_METHOD(GpuTest, "unknown and unreachable GPUs are refused", "[gpu][simulated]") {
  restart({.peers_can_connect = false});
  CHECK_THROWS_WITH(make_cuda_device(2), says("no GPU 2"));
  CHECK_THROWS_WITH(pool_of(MiB).enable_peer(1), says("cannot reach"));
  CHECK_THROWS_AS(pool_of(MiB).enable_peer(-1), InvalidArgument);
}

TEST_CASE_METHOD(GpuTest, "only the lack of a GPU selects the host", "[gpu][simulated]") {
  CHECK(Hardware::discover(Backend::automatic).backend == Backend::cuda);
  CHECK(Hardware::discover(Backend::host).backend == Backend::host);
  fail("cuInit", CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
  CHECK_THROWS_WITH(Hardware::discover(Backend::automatic),
                    says("cuInit failed") && says("JITALLOC_BACKEND=host"));
  restart({.driver_version = 11080});
  CHECK_THROWS_WITH(Hardware::discover(Backend::automatic), says("CUDA 12.0 or later"));
  restart({.gpus = 0});
  CHECK(Hardware::discover(Backend::automatic).backend == Backend::host);
  CHECK_THROWS_AS(Hardware::discover(Backend::cuda), DeviceFailure);
}

TEST_CASE_METHOD(GpuTest, "a failed mapping call loses nothing, and a retry works",
                 "[gpu][simulated]") {
  const std::string_view call =
      GENERATE("cuMemCreate", "cuMemMap", "cuMemSetAccess", "cuMemGetInfo");
  const CUresult result = GENERATE(CUDA_ERROR_UNKNOWN, CUDA_ERROR_OUT_OF_MEMORY);
  CAPTURE(call, result);
  Pool pool = pool_of(32 * MiB, Upkeep::caller);
  Allocation hole(pool, 8 * MiB, nullptr);
  const Allocation wall(pool, 2 * MiB, nullptr);
  hole.reset();
  fail(call, result);
  CHECK_THROWS_AS(pool.allocate(30 * MiB, nullptr), Error);
  heal();
  pool.validate();
  CHECK(Allocation(pool, 30 * MiB, nullptr));
}

TEST_CASE_METHOD(GpuTest, "idle pages still serve when the driver will make no more",
                 "[gpu][simulated]") {
  Pool pool = pool_of(GiB, Upkeep::caller);
  Allocation low(pool, 8 * MiB, nullptr);
  const Allocation wall(pool, 2 * MiB, nullptr);
  Allocation(pool, 8 * MiB, nullptr).reset();
  low.reset();
  fail("cuMemCreate", CUDA_ERROR_OUT_OF_MEMORY);
  CHECK(Allocation(pool, 16 * MiB, nullptr));
}

TEST_CASE_METHOD(GpuTest, "a fault on the GPU is not called a lack of memory", "[gpu][simulated]") {
  leaks_by_design = true;
  Pool pool = pool_of(64 * MiB);
  Allocation block(pool, MiB, nullptr);
  simulator->poison();
  CHECK_THROWS_AS(pool.allocate(MiB, nullptr), DeviceFailure);
  CHECK_THROWS_WITH(pool.allocate(MiB, nullptr), says("must restart"));
  block.reset();
  CHECK(pool.statistics().live_bytes == 0);
  pool.validate();
}

}  // namespace
}  // namespace jitalloc::test
