// Shows a block of GPU memory to other processes of the same user, on the same machine.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace jitalloc {

// The handle is text, and holds until the block is freed. The owner must not free the block while
// another process uses it. That process can also reach whatever shares the block's pages.
std::string share_block(int device, void* pointer);

[[nodiscard]] bool is_share_handle(std::string_view text);

// Maps the block for a device of this process. Dropping the last copy waits for that device's
// queued work, and unmaps it. Throws InvalidArgument if the block or its owner has gone.
std::shared_ptr<void> open_shared_block(int device, std::string_view handle);

}  // namespace jitalloc
