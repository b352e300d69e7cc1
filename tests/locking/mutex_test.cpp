#include "jitalloc/locking/mutex.hpp"

#include <mutex>

#include "jitalloc/tests/support/catch.hpp"

namespace jitalloc::test {
namespace {

TEST_CASE("a mutex excludes, and wakes those who sleep on it", "[locking]") {
  Mutex mutex("test");
  long total = 0;
  const auto add = [&] {
    for (int round = 0; round < 20'000; ++round) {
      const std::lock_guard lock(mutex);
      if (++total % 5000 == 0) std::this_thread::sleep_for(1ms);
    }
  };
  {
    const std::array threads{std::jthread(add), std::jthread(add), std::jthread(add),
                             std::jthread(add)};
  }
  CHECK(total == 80'000);
}

TEST_CASE("a mutex shows its holder", "[locking]") {
  Mutex mutex("test");
  REQUIRE(mutex.try_lock());
  CHECK(mutex.holder() == this_thread());
  CHECK(!mutex.try_lock());
  mutex.unlock();
  CHECK(mutex.holder() == kNoThread);
}

}  // namespace
}  // namespace jitalloc::test
