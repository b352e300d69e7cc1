#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tests/support/catch.hpp"

namespace jitalloc::test {
namespace {

static_assert(!std::is_copy_constructible_v<NoncopyableBuffer> &&
              std::is_nothrow_move_assignable_v<NoncopyableBuffer>);

TEST_CASE("a borrowed buffer is copied on its first write", "[buffers]") {
  const std::array lender{1, 2, 3};
  auto buffer = NoncopyableBuffer::borrowed(std::as_bytes(std::span(lender)));
  CHECK(buffer.view<int>().data() == lender.data());
  CHECK(!buffer.owns_data());
  buffer.mutable_view<int>()[1] = 7;
  CHECK(buffer.owns_data());
  CHECK(std::ranges::equal(buffer.view<int>(), std::array{1, 7, 3}));
  CHECK(lender[1] == 2);
}

TEST_CASE("a buffer that was moved from is empty", "[buffers]") {
  std::array<NoncopyableBuffer, 2> buffers{NoncopyableBuffer::filled(4, 1.5F)};
  CHECK(buffers[1].bytes().data() == nullptr);
  buffers[1] = std::move(buffers[0]);
  CHECK(buffers[0].size() == 0);
  CHECK(buffers[0].bytes().data() == nullptr);
  buffers[1] = std::move(buffers.back());
  CHECK(buffers[1].view<float>()[3] == 1.5F);
}

TEST_CASE("a clone is aligned as asked, in any storage", "[buffers]") {
  const auto original = NoncopyableBuffer::filled(100, std::int16_t{-2});
  for (std::pmr::memory_resource* resource : {std::pmr::new_delete_resource(), host_memory()}) {
    for (const std::size_t alignment : {8, 256, 4096}) {
      const NoncopyableBuffer twin = original.clone({resource, alignment});
      CHECK(reinterpret_cast<std::uintptr_t>(twin.bytes().data()) % alignment == 0);
      CHECK(std::ranges::equal(twin.bytes(), original.bytes()));
    }
  }
  CHECK(pool(kHostMemory).statistics().live_bytes == 0);
}

TEST_CASE("a buffer's mistakes are refused", "[buffers]") {
  const auto buffer = NoncopyableBuffer::filled(10, std::uint8_t{1});
  std::array<std::byte, 9> short_one{};
  CHECK_THROWS_WITH(buffer.copy_to(short_one), says("needs 10 bytes"));
  CHECK_THROWS_WITH(buffer.view<int>(), says("whole number"));
  CHECK_THROWS_WITH(NoncopyableBuffer::borrowed(buffer.bytes().subspan(1, 8)).view<int>(),
                    says("aligned"));
  CHECK_THROWS_WITH(buffer.clone({.alignment = 24}), says("power of two"));
  CHECK_THROWS_WITH(NoncopyableBuffer::filled(SIZE_MAX / 4 + 2, 1), says("16 TiB"));
  CHECK_THROWS_AS(buffer.clone({std::pmr::null_memory_resource()}), std::bad_alloc);
}

}  // namespace
}  // namespace jitalloc::test
