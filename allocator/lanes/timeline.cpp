#include "jitalloc/allocator/lanes/timeline.hpp"

#include "jitalloc/config/error.hpp"

namespace jitalloc {

void Timeline::open_event(Stream stream) { event_ = std::make_shared<Event>(*device_, stream); }

void Timeline::mark_unless_capturing(Stream stream) {
  const auto is_ordinary = [&] { return device_->identify(stream) < kFirstSpecialId; };
  if (!is_ordinary()) return;
  mark(stream);
  state_ = State::owed;
  if (is_ordinary()) state_ = State::recorded;
}

void Timeline::seal() {
  sealed_.reserve(kMostSealed);
  // A later fence covers an earlier one. The oldest stay, because they finish first.
  if (sealed_.size() == kMostSealed) sealed_.pop_back();
  sealed_.push_back({open_++, std::move(event_)});
  state_ = State::empty;
}

void Timeline::poll() {
  if (state_ == State::recorded && event_->has_passed()) {
    finished_ = open_++;
    state_ = State::empty;
    sealed_.clear();
    return;
  }
  const auto pending =
      std::ranges::find_if(sealed_, [](const Sealed& step) { return !step.fence->has_passed(); });
  if (pending != sealed_.begin()) finished_ = (pending - 1)->stamp;
  sealed_.erase(sealed_.begin(), pending);
  if (state_ == State::recorded) seal();
}

Fence Timeline::fence(Stamp stamp) {
  if (has_finished(stamp)) return nullptr;
  if (stamp == open_) {
    ensure(state_ == State::recorded, "a step is recorded before it is fenced");
    seal();
  }
  return std::ranges::lower_bound(sealed_, stamp, {}, &Sealed::stamp)->fence;
}

void Timeline::validate() const {
  ensure(std::ranges::is_sorted(sealed_, {}, &Sealed::stamp), "sealed steps are in order");
  ensure(open_ - 1 == (sealed_.empty() ? finished_ : sealed_.back().stamp),
         "each step before the open one is finished or sealed");
  ensure(state_ != State::recorded || event_, "a recorded step has its event");
}

}  // namespace jitalloc
