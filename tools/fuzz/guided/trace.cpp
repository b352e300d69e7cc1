// Any file is refused, or gives events that free only what they allocated.
#include "jitalloc/tools/trace/trace.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "jitalloc/config/error.hpp"
#include "jitalloc/tools/fuzz/board.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using jitalloc::fuzz::expect;
  static const int file = memfd_create("trace", 0);
  expect(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == static_cast<ssize_t>(size),
         "the input cannot be saved");
  jitalloc::trace::Reader reader("/proc/self/fd/" + std::to_string(file));
  std::map<std::uint32_t, std::size_t> live;
  while (const auto event = reader.next()) {
    if (event->allocates) {
      expect(live.emplace(event->slot, event->bytes).second, "a live slot was allocated");
    } else {
      const auto born = live.extract(event->slot);
      expect(born && born.mapped() == event->bytes, "a free does not match its allocation");
    }
  }
  return 0;
} catch (const jitalloc::InvalidArgument&) {
  return 0;
}
