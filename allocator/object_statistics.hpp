// Where tracked objects are, and how much has moved.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jitalloc/gpu/ordinals.hpp"

namespace jitalloc {

// Which copies are up to date. Neither is until the object is first used.
struct Placement {
  auto operator<=>(const Placement&) const = default;

  bool on_host = false;
  bool on_device = false;
  int device = kHostMemory;  // where it holds memory, up to date or not
  bool is_external = false;
};

struct ObjectGroup {
  std::string shape;
  Placement placement;
  std::size_t objects = 0;
  std::size_t bytes = 0;
};

struct ObjectStatistics {
  std::size_t objects = 0;
  std::size_t host_bytes = 0;  // in the store's own copies, as is the next
  std::size_t device_bytes = 0;
  std::size_t external_bytes = 0;
  // Since the store began.
  std::uint64_t uploaded_bytes = 0;
  std::uint64_t downloaded_bytes = 0;
  std::uint64_t spills = 0;
  std::vector<ObjectGroup> groups;  // by shape and placement, the largest first
};

}  // namespace jitalloc
