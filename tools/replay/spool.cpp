#include "jitalloc/tools/replay/spool.hpp"

#include "jitalloc/config/file_descriptor.hpp"

namespace jitalloc::replay {

Spool::Spool(trace::Reader& reader) : file_(std::tmpfile(), std::fclose) {
  constexpr const char* kFailure = "cannot write a temporary file";
  check_call(file_ != nullptr, kFailure);
  std::size_t live = 0;
  while (const auto event = reader.next()) {
    check_call(fwrite_unlocked(&*event, sizeof *event, 1, file_.get()) == 1, kFailure);
    ++events;
    live = event->allocates ? live + event->bytes : live - event->bytes;
    if (live <= peak_live_bytes) continue;
    peak_live_bytes = live;
    events_to_peak = events;
  }
  check_call(std::fflush(file_.get()) == 0, kFailure);
}

void Spool::play(std::size_t most, const std::function<void(const trace::Event&)>& visit) const {
  std::rewind(file_.get());
  trace::Event event;
  for (std::size_t played = 0; played < most; ++played) {
    check_call(fread_unlocked(&event, sizeof event, 1, file_.get()) == 1,
               "cannot read a temporary file");
    visit(event);
  }
}

}  // namespace jitalloc::replay
