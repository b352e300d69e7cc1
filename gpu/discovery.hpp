// Decides which devices stand behind the ordinals from 0 up.
#pragma once

#include <memory>

#include "jitalloc/config/settings.hpp"
#include "jitalloc/gpu/device.hpp"
#include "jitalloc/gpu/host_device.hpp"

namespace jitalloc {

struct Hardware {
  // Falls back to the host only where there is no GPU, never because the driver is broken.
  static Hardware discover(Backend wanted);

  // Throws InvalidArgument unless there is such a device, from 0 up.
  void check(int ordinal) const;
  // A device from 0 up, or its pinned memory.
  [[nodiscard]] std::unique_ptr<Device> open(int ordinal) const;

  Backend backend;  // cuda or host
  int devices;
};

}  // namespace jitalloc
