// Decides which devices stand behind the ordinals from 0 up.
#pragma once

#include <memory>

#include "jitalloc/config/settings.hpp"
#include "jitalloc/gpu/device.hpp"

namespace jitalloc {

inline constexpr int kHostMemory = -1;

struct Hardware {
  // Falls back to the host only where there is no GPU, never because the driver is broken.
  static Hardware discover(Backend wanted);

  [[nodiscard]] std::unique_ptr<Device> open(int ordinal) const;

  Backend backend;  // cuda or host
  int devices;
};

}  // namespace jitalloc
