// A trace's events in a temporary file, to be played many times without parsing or holding them.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>

#include "jitalloc/tools/trace/trace.hpp"

namespace jitalloc::replay {

class Spool {
 public:
  explicit Spool(trace::Reader& reader);

  // Visits the first `most` events.
  void play(std::size_t most, const std::function<void(const trace::Event&)>& visit) const;

  std::size_t events = 0;
  std::size_t peak_live_bytes = 0;
  std::size_t events_to_peak = 0;

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace jitalloc::replay
