// libFuzzer's bytes as a program, with scheduled threads so that each input repeats.
#include "jitalloc/config/log.hpp"
#include "jitalloc/tools/fuzz/generate.hpp"
#include "jitalloc/tools/fuzz/run.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace jitalloc::fuzz;
  jitalloc::set_log_level(jitalloc::LogLevel::off);
  const char* const device = JITALLOC_FUZZ_DEFAULT_DEVICE;
  run(decode({data, size}, {.device = device, .threads = 3, .without = {"fork"}}));
  return 0;
}
