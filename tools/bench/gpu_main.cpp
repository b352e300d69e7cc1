// The benchmarks that call the driver themselves, and so cannot start without one.
#include <cstdio>
#include <exception>

#include "jitalloc/tools/bench/benchmarks.hpp"

int main() try {
  jitalloc::bench::run_staging({});
  jitalloc::bench::run_oversubscribed({});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu-bench: %s\n", error.what());
  return 1;
}
