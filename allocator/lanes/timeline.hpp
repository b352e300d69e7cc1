// Tells when the work that came before a lane's frees has finished.
//
// Each free records the same open event again, and stamps its range with the open step. When
// someone finds that event pending, or needs a fence, it is sealed and a new step opens. Without
// that, a stream that never rests would never be seen to finish anything.
#pragma once

#include <vector>

#include "jitalloc/allocator/ranges/range.hpp"
#include "jitalloc/gpu/event.hpp"

namespace jitalloc {

class Timeline {
 public:
  explicit Timeline(Device& device) : device_(&device) {}

  // The stamp for ranges that the stream's work so far may touch.
  Stamp mark(Stream stream) {
    if (!event_) [[unlikely]]
      open_event(stream);
    event_->record(stream);
    state_ = State::recorded;
    return open_;
  }

  // The same, without recording. That step cannot finish until `mark` is called.
  Stamp mark_later() noexcept {
    state_ = State::owed;
    return open_;
  }

  // For a record that is owed, from a thread that is not the stream's user. It stays owed if some
  // library has begun a capture unannounced, since asking about a captured event would break that.
  void mark_unless_capturing(Stream stream);

  // Asks the device how far the stream has come.
  void poll();
  // Passes once the stamped work has finished. The step's record must not be owed.
  Fence fence(Stamp stamp);

  [[nodiscard]] Stamp newest() const noexcept { return state_ == State::empty ? open_ - 1 : open_; }
  [[nodiscard]] bool has_finished(Stamp stamp) const noexcept { return stamp <= finished_; }
  [[nodiscard]] bool idle() const noexcept { return has_finished(newest()); }
  [[nodiscard]] bool owes_record() const noexcept { return state_ == State::owed; }
  void validate() const;

 private:
  enum class State { empty, recorded, owed };
  struct Sealed {
    Stamp stamp;
    Fence fence;
  };
  static constexpr std::size_t kMostSealed = 16;

  [[gnu::noinline]] void open_event(Stream stream);
  void seal();

  std::shared_ptr<Event> event_;
  Stamp open_ = 1;
  State state_ = State::empty;
  Stamp finished_ = kSettled;
  std::vector<Sealed> sealed_;
  Device* device_;
};

}  // namespace jitalloc
