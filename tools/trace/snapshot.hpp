// The allocations and frees in a PyTorch memory snapshot, from torch.cuda.memory._dump_snapshot.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "jitalloc/tools/trace/live_blocks.hpp"

namespace jitalloc::trace {

// Blocks that are older than the snapshot's history come first. The device may be left out if the
// snapshot used only one. Throws InvalidArgument.
std::vector<Row> read_snapshot(std::string_view pickle, std::optional<unsigned> device);

}  // namespace jitalloc::trace
