// What a pool says of single blocks and pages.
#pragma once

#include <optional>
#include <vector>

#include "jitalloc/allocator/thread_scope.hpp"
#include "jitalloc/config/file_descriptor.hpp"
#include "jitalloc/gpu/stream.hpp"

namespace jitalloc {

struct BlockInfo {
  std::uintptr_t address = 0;
  std::size_t bytes = 0;
  // The one that it was allocated for, which may be dead. Empty if that is no longer known.
  std::optional<Stream> stream;
  ArenaId arena = kDefaultArena;
};

// Both are in address order.
struct ArenaLayout {
  std::vector<BlockInfo> live;
  std::vector<BlockInfo> free;
};

struct SharedBlock {
  bool operator==(const SharedBlock&) const = default;

  std::uint64_t address = 0;
  std::uint64_t ticket = 0;      // tells it from a later block at the same address
  std::uint64_t offset = 0;      // from the start of its first page
  std::uint64_t page_bytes = 0;  // of all its pages
};

struct ExportedPage {
  std::size_t bytes = 0;
  FileDescriptor descriptor;
};

}  // namespace jitalloc
