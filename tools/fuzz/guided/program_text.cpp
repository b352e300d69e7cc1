// Any text is refused, or reads as a program that is written back the same.
#include "jitalloc/config/error.hpp"
#include "jitalloc/tools/fuzz/board.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace jitalloc::fuzz;
  Program program;
  try {
    program = Program::parse({reinterpret_cast<const char*>(data), size});
  } catch (const jitalloc::InvalidArgument&) {
    return 0;
  }
  expect(Program::parse(program.to_string()) == program,
         "a program changed on its way through text");
  return 0;
}
