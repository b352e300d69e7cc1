// The benchmarks of `jitalloc-bench`. Each prints its own report.
#pragma once

#include <dlfcn.h>

#include <filesystem>
#include <vector>

namespace jitalloc::bench {

struct Options {
  std::filesystem::path folder;  // holds the player and the peers
  std::vector<std::filesystem::path> traces;
  std::vector<std::size_t> sizes;
};

// The library then finds it loaded under the driver's name. A host-only build has none.
inline bool load_null_gpu(const Options& options) {
  return dlopen((options.folder / "null/driver/libcuda.so.1").c_str(), RTLD_NOW | RTLD_GLOBAL) !=
         nullptr;
}

void run_budget(const Options& options);
void run_copy(const Options& options);
void run_inspection(const Options& options);
void run_locks(const Options& options);
void run_objects(const Options& options);
void run_oversubscribed(const Options& options);
void run_pool(const Options& options);
void run_pool_on_gpu(const Options& options);
void run_scale(const Options& options);
void run_semaphore(const Options& options);
void run_staging(const Options& options);

}  // namespace jitalloc::bench
