// Makes a dump. It never calls the driver, and within a second gives up on locks that are stuck.
#pragma once

#include <span>

#include "jitalloc/allocator/inspection/dump.hpp"
#include "jitalloc/allocator/object_store.hpp"

namespace jitalloc {

// The store may be null.
Dump inspect(std::span<const Pool* const> pools, const ObjectStore* store);

}  // namespace jitalloc
