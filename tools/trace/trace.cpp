#include "jitalloc/tools/trace/trace.hpp"

#include <fmt/core.h>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/text.hpp"
#include "jitalloc/tools/trace/pickle.hpp"
#include "jitalloc/tools/trace/snapshot.hpp"

namespace jitalloc::trace {

Reader::Reader(LineReader lines, std::optional<unsigned> device) : lines_(std::move(lines)) {
  const std::string_view beginning = lines_.beginning();
  try {
    if (trim(beginning).starts_with('{'))
      throw InvalidArgument("it is JSON, such as a dump, and not a trace");
    if (beginning.starts_with(Pickle::kFirstByte))
      snapshot_ = read_snapshot(lines_.whole(Pickle::kLargest), device);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("{}: {}", lines_.position(), error.what()));
  }
}

std::optional<Event> Reader::next() try {
  if (snapshot_) {
    if (snapshot_events_ == snapshot_->size()) return std::nullopt;
    const Row& row = (*snapshot_)[snapshot_events_++];
    return blocks_.enter(row, snapshot_events_);
  }
  const auto row = log_.next(lines_);
  return row ? std::optional(blocks_.enter(*row, lines_.number())) : std::nullopt;
} catch (const InvalidArgument& error) {
  throw InvalidArgument(fmt::format("{}: {}", position(), error.what()));
}

std::string Reader::position() const {
  return snapshot_ ? fmt::format("{}: event {}", lines_.position(), snapshot_events_)
                   : lines_.position();
}

std::optional<double> Reader::share_read() const {
  return snapshot_ ? double(snapshot_events_) / double(snapshot_->size()) : lines_.share_read();
}

}  // namespace jitalloc::trace
