#include "jitalloc/tools/cli/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

namespace jitalloc::cli {
namespace {

using namespace std::chrono_literals;

constexpr const char* kClearLine = "\r\x1b[K";
constexpr int kWidth = 30;

}  // namespace

Progress::Progress()
    : next_draw_(isatty(STDERR_FILENO) != 0 ? Clock::now() + 500ms : Clock::time_point::max()) {}

Progress::~Progress() {
  if (drawn_) std::fputs(kClearLine, stderr);
}

void Progress::show(std::optional<double> share, std::string_view status) {
  if (Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + 100ms;
  drawn_ = true;
  std::string bar;
  if (share) {
    const double done = std::clamp(*share, 0.0, 1.0);
    bar =
        fmt::format("[{:<{}}] {:3.0f}%  ",
                    std::string(static_cast<std::size_t>(done * kWidth), '#'), kWidth, 100 * done);
  }
  fmt::print(stderr, "{}{}{}", kClearLine, bar, status);
}

}  // namespace jitalloc::cli
