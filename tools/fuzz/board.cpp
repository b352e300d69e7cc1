#include "jitalloc/tools/fuzz/board.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <new>

namespace jitalloc::fuzz {

Board& board() {
  static Board* const shared = [] {
    void* const memory =
        mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    return new (memory) Board{};
  }();
  return *shared;
}

void add_to_digest(std::uint64_t value) {
  board().digest = (board().digest ^ value) * 0x100000001b3;
}

void report_finding(std::string_view finding) {
  static std::atomic<bool> reported{false};
  while (reported.exchange(true)) pause();
  auto& text = board().finding;
  text.at(finding.copy(text.data(), text.size() - 1)) = '\0';
  std::fprintf(stderr, "%s\n", text.data());
  std::abort();
}

}  // namespace jitalloc::fuzz
