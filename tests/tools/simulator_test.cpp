#include "jitalloc/tests/support/gpu_test.hpp"

namespace jitalloc::test {
namespace {

// These break the driver's rules on purpose, to show that the simulated one notices.
struct Offender : GpuTest {
  ~Offender() {
    device.reset();
    restart({});
  }
  [[nodiscard]] std::string offence() const { return simulator->violations().at(0); }
  [[nodiscard]] std::pair<Address, PageHandle> map_page() const {
    const Address start = device->reserve_addresses(8 * MiB).value();
    const PageHandle page = device->create_page(4 * MiB).value();
    device->map(start, 4 * MiB, page);
    return {start, page};
  }

  std::unique_ptr<Device> device = make_cuda_device(0);
};

TEST_CASE_METHOD(Offender, "work stays queued, and unmapping under it is a sticky fault",
                 "[tools][simulated]") {
  const auto [start, page] = map_page();
  REQUIRE(device->grant_access(start, 4 * MiB));
  paint(reinterpret_cast<void*>(start), MiB, 1, nullptr);
  CHECK(!simulator->has_finished(simulator->last_work()));
  CHECK(cuMemUnmap(start, 4 * MiB) == CUDA_ERROR_ILLEGAL_ADDRESS);
  CHECK(cuCtxSynchronize() == CUDA_ERROR_ILLEGAL_ADDRESS);
  CHECK_THAT(offence(), says("under queued work"));
}

TEST_CASE_METHOD(Offender, "a mapping needs access, and cannot be split", "[tools][simulated]") {
  const auto [start, page] = map_page();
  CHECK(cuMemUnmap(start, 2 * MiB) == CUDA_ERROR_INVALID_VALUE);
  CHECK(cuMemMap(start + 4 * MiB, 2 * MiB, 2 * MiB, page, 0) == CUDA_ERROR_NOT_SUPPORTED);
  CHECK(cuMemMap(start + 2 * MiB, 4 * MiB, 0, page, 0) == CUDA_ERROR_INVALID_VALUE);
  CHECK(cuMemRelease(page) == CUDA_SUCCESS);
  CHECK(simulator->used_bytes(0) == 4 * MiB);
  CHECK(cuMemRelease(page) != CUDA_SUCCESS);
  paint(reinterpret_cast<void*>(start), 1, 1, nullptr);
  CHECK(cuCtxSynchronize() == CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_CASE_METHOD(Offender, "a dead stream's handle is refused, and then reused",
                 "[tools][simulated]") {
  Stream dead = OwnedStream();
  CHECK_THROWS_AS(device->identify(dead), DeviceFailure);
  CHECK_THAT(offence(), says("handle is alive"));
  CHECK(OwnedStream() == dead);
}

TEST_CASE_METHOD(Offender, "what a capture forbids invalidates it", "[tools][simulated]") {
  const OwnedStream stream(CU_STREAM_DEFAULT);
  auto* const event = static_cast<CUevent>(device->create_event(nullptr));
  unsigned long long id = 0;
  const std::vector<std::function<void()>> offences{
      [&] { cuStreamGetId(stream, &id); },
      [&] { cuStreamSynchronize(stream); },
      [&] { cuEventRecord(event, nullptr); },
      [&] { cuStreamWaitEvent(stream, event, 0); },
      [&] { device->record(event, any_stream()); },
      [&] {
        std::jthread([&] {
          context->make_current();
          cuEventQuery(event);
        }).join();
      },
  };
  for (const auto& offend : offences) CHECK_THROWS_AS(Graph(stream, offend), DeviceFailure);
  CHECK(simulator->violations().size() == offences.size());
}

}  // namespace
}  // namespace jitalloc::test
