// The benchmarks of `jitalloc-bench`. Each prints its own report.
#pragma once

#include <filesystem>
#include <vector>

namespace jitalloc::bench {

struct Options {
  std::filesystem::path folder;  // holds the player and the peers
  std::vector<std::filesystem::path> traces;
  std::vector<std::size_t> sizes;
};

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
