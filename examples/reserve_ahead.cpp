// Reserves a task's memory before it starts, so that it cannot run out half way.
#include <jitalloc/jitalloc.hpp>

#include <iostream>

int main() try {
  using jitalloc::MiB;
  jitalloc::Pool& pool = jitalloc::pool(0);
  const auto deadline = jitalloc::Clock::now() + std::chrono::seconds(5);

  const jitalloc::ArenaScope task(pool.reserve_until(96 * MiB, deadline));
  const jitalloc::TagScope tag("activations");
  const jitalloc::Allocation input(pool, 32 * MiB, nullptr);
  const jitalloc::Allocation output(pool, 48 * MiB, nullptr);

  std::cout << jitalloc::format_bytes(pool.statistics().reserved_bytes)
            << " of the reservation is left\n";
} catch (const jitalloc::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
