#include <climits>
#include <cstring>

#include "jitalloc/jitalloc.h"
#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tests/support/catch.hpp"

namespace jitalloc::test {
namespace {

constexpr int kHost = -1;

jitalloc_statistics statistics() {
  jitalloc_statistics now{};
  REQUIRE(jitalloc_get_statistics(kHost, &now) == JITALLOC_OK);
  return now;
}

TEST_CASE("the C calls need no set-up, and a free need not know the size", "[adapters]") {
  REQUIRE(jitalloc_set_tag("batch") == JITALLOC_OK);
  void* const block = jitalloc_alloc(1000, kHost, nullptr);
  jitalloc_set_tag(nullptr);
  REQUIRE(block != nullptr);
  std::memset(block, 1, 1000);
  std::size_t tagged = 0;
  CHECK(jitalloc_tag_bytes(kHost, "batch", &tagged) == JITALLOC_OK);
  CHECK(tagged == 1000);
  CHECK(jitalloc_declare_use(block, kHost, JITALLOC_ANY_STREAM) == JITALLOC_OK);
  jitalloc_free(block, 0, kHost, nullptr);
  CHECK(statistics().live_bytes == 0);

  std::size_t released = 0;
  CHECK(jitalloc_trim(kHost, SIZE_MAX, &released) == JITALLOC_OK);
  CHECK(released >= 2 * MiB);
  CHECK(jitalloc_reset_peaks(kHost) == JITALLOC_OK);
  CHECK(statistics().peak_physical_bytes == 0);
  CHECK(jitalloc_validate(kHost) == JITALLOC_OK);
}

TEST_CASE("each failure has its status, and stays with its thread", "[adapters]") {
  CHECK(jitalloc_alloc(SIZE_MAX, kHost, nullptr) == nullptr);
  CHECK(jitalloc_last_status() == JITALLOC_OUT_OF_MEMORY);
  std::string elsewhere = "not read";
  std::jthread([&] { elsewhere = jitalloc_last_error(); }).join();
  CHECK(elsewhere.empty());
  CHECK_THAT(jitalloc_last_error(), says("out of memory on device -1"));

  int on_stack = 0;
  CHECK(jitalloc_free_checked(&on_stack, 0, kHost, nullptr) == JITALLOC_INVALID_ARGUMENT);
  CHECK(jitalloc_get_statistics(kHost, nullptr) == JITALLOC_INVALID_ARGUMENT);
  CHECK(jitalloc_end_capture(kHost) == JITALLOC_INVALID_ARGUMENT);
  CHECK(jitalloc_enable_peer(kHost, 0) == JITALLOC_INVALID_ARGUMENT);
  for (const int device : {-2, 99, INT_MAX, INT_MIN}) {
    CHECK(jitalloc_alloc(1, device, nullptr) == nullptr);
    CHECK_THAT(jitalloc_last_error(), says("no device " + std::to_string(device)));
  }
  jitalloc_clear_error();
  CHECK(std::string(jitalloc_last_error()).empty());
}

TEST_CASE("a block freed to the wrong device stays live", "[adapters]") {
  int devices = 0;
  REQUIRE(jitalloc_device_count(&devices) == JITALLOC_OK);
  void* const block = jitalloc_alloc(1, kHost, nullptr);
  CHECK(jitalloc_free_checked(block, 1, devices - 1, nullptr) == JITALLOC_INVALID_ARGUMENT);
  CHECK(jitalloc_free_checked(block, 1, kHost, nullptr) == JITALLOC_OK);
  CHECK_THROWS_AS(configure({}), InvalidArgument);
}

TEST_CASE("reservations and timeouts work from C", "[adapters]") {
  const std::size_t limit = statistics().limit_bytes;
  REQUIRE(jitalloc_set_limit(kHost, 16 * MiB) == JITALLOC_OK);
  jitalloc_arena* const task = jitalloc_reserve(16 * MiB, kHost, INT64_MAX, nullptr);
  CHECK(statistics().reserved_bytes == 16 * MiB);
  CHECK(jitalloc_alloc_wait(MiB, kHost, nullptr, 2) == nullptr);
  CHECK_THAT(jitalloc_last_error(), says("deadline passed"));

  jitalloc_arena_use(task);
  void* const block = jitalloc_alloc_wait(MiB, kHost, nullptr, -1);
  jitalloc_arena_release(task);
  CHECK(statistics().live_bytes == MiB);
  jitalloc_free(block, MiB, kHost, nullptr);
  jitalloc_set_limit(kHost, limit);
}

TEST_CASE("an allocation frees once, however it is moved", "[adapters]") {
  Allocation first(pool(kHost), 100, nullptr);
  Allocation second(pool(kHost), 200, nullptr);
  first = std::move(second);
  Allocation& same = first;
  first = std::move(same);
  CHECK(statistics().live_bytes == 200);
  void* const released = first.release();
  first.reset();
  CHECK(statistics().live_bytes == 200);
  pool(kHost).deallocate(released, 200, nullptr);
}

}  // namespace
}  // namespace jitalloc::test
