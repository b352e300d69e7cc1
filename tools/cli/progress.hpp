// A progress bar on standard error. It shows only on a terminal, and only once a run is long.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace jitalloc::cli {

class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // `share` runs from 0 to 1, and is empty when the end is not known.
  void show(std::optional<double> share, std::string_view status);

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point next_draw_;
  bool drawn_ = false;
};

}  // namespace jitalloc::cli
