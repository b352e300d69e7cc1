// Threads that the library starts for itself.
#pragma once

#include <functional>

namespace jitalloc {

// It is detached, and the host program's signals never land on it. `name` is a string literal.
void start_background_thread(const char* name, std::function<void()> work);

}  // namespace jitalloc
