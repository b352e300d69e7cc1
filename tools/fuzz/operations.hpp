// Everything that a program can do. A feature takes part by adding a file to operations/.
#pragma once

#include <string_view>
#include <vector>

#include "jitalloc/tools/fuzz/program.hpp"

namespace jitalloc::fuzz {

class Worker;

struct Operation {
  std::string_view name;
  std::string_view feature;
  unsigned weight;
  // Returns whether it applied.
  bool (*run)(Worker& worker, const Step& step);
};

const std::vector<Operation>& operations();

std::vector<Operation> block_operations();
std::vector<Operation> graph_operations();
std::vector<Operation> heap_operations();
std::vector<Operation> lock_operations();
std::vector<Operation> object_operations();
std::vector<Operation> pool_operations();
std::vector<Operation> process_operations();
std::vector<Operation> semaphore_operations();
std::vector<Operation> sleep_operations();
std::vector<Operation> staging_operations();
std::vector<Operation> stream_operations();

}  // namespace jitalloc::fuzz
