// The start and the end of an object.
#pragma once

#include "jitalloc/allocator/objects/movement.hpp"

namespace jitalloc {

// Throws InvalidArgument for a stream that is being captured.
Venue venue_of(StoreState& store, Side side);

ObjectId create_object(StoreState& store, const Shape& shape);
ObjectId adopt_buffer(StoreState& store, std::byte* buffer, const Shape& shape, const Venue& venue,
                      std::function<void()> on_release);

// Frees an object that was destroyed. Its last user calls this, with no mutex held.
[[gnu::noinline]] void bury(TrackedObject& object) noexcept;

// A callback may call the library. So a thread that is placing or spilling runs none, and must
// call this again when it has finished.
void run_due_callbacks(StoreState& store) noexcept;

}  // namespace jitalloc
