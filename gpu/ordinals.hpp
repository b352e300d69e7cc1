// The numbers that name memories. Devices count from 0.
#pragma once

#include <string>

namespace jitalloc {

inline constexpr int kMostDevices = 256;
inline constexpr int kHostMemory = -1;

// Host memory that is pinned for a device. The number of no such device names nothing.
constexpr int pinned_for(int device) {
  return device >= 0 && device < kMostDevices ? device - 1024 : kMostDevices;
}
constexpr bool is_pinned(int ordinal) {
  return ordinal >= pinned_for(0) && ordinal <= pinned_for(kMostDevices - 1);
}
constexpr int device_of_pinned(int ordinal) { return ordinal - pinned_for(0); }

inline std::string name_of_device(int ordinal) {
  return is_pinned(ordinal)
             ? "device " + std::to_string(device_of_pinned(ordinal)) + "'s pinned memory"
             : "device " + std::to_string(ordinal);
}

}  // namespace jitalloc
