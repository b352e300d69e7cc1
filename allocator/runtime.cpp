#include "jitalloc/allocator/runtime.hpp"

#include <fmt/core.h>

#include <array>
#include <mutex>

#include "jitalloc/allocator/process.hpp"
#include "jitalloc/config/configuration.hpp"
#include "jitalloc/gpu/host_device.hpp"

namespace jitalloc {
namespace {

constexpr std::size_t kMostDevices = 256;

// All are written under the runtime mutex.
constinit std::array<std::atomic<Pool*>, kMostDevices + 1> pools{};
constinit std::optional<Settings> chosen_settings;
constinit std::optional<Hardware> found_hardware;

std::size_t slot_of(int device) { return static_cast<std::size_t>(device) + 1; }

const Settings& settings() {
  if (!chosen_settings) chosen_settings = Configuration::load(process_environment()).settings();
  set_log_level(chosen_settings->log_level);
  return *chosen_settings;
}

const Hardware& discover() {
  if (!found_hardware) found_hardware = Hardware::discover(settings().backend);
  return *found_hardware;
}

std::unique_ptr<Pool> open(int device) {
  Settings own = settings();
  if (device != kHostMemory) return std::make_unique<Pool>(discover().open(device), own);
  // The limits are about devices from 0 up, and host memory needs no driver.
  own.limit = Settings().limit;
  own.process_limit.reset();
  return std::make_unique<Pool>(make_host_device(device), own);
}

[[gnu::noinline]] Pool& pool_slow(int device) {
  const std::lock_guard lock(runtime_mutex());
  if (slot_of(device) < pools.size() && pools[slot_of(device)] != nullptr) {
    return *pools[slot_of(device)];
  }
  std::unique_ptr<Pool> opened = open(device);
  log(LogLevel::info, fmt::format("device {} is {}, with {}", device, opened->device().name,
                                  format_bytes(opened->device().capacity)));
  pools.at(slot_of(device)).store(opened.get(), std::memory_order_release);
  return *opened.release();
}

}  // namespace

Pool& pool(int device) {
  const std::size_t slot = slot_of(device);
  Pool* const known = slot < pools.size() ? pools[slot].load(std::memory_order_acquire) : nullptr;
  return known != nullptr ? *known : pool_slow(device);
}

Hardware hardware() {
  const std::lock_guard lock(runtime_mutex());
  return discover();
}

void configure(const Settings& settings) {
  const std::lock_guard lock(runtime_mutex());
  if (std::ranges::any_of(pools, [](const auto& slot) { return slot.load() != nullptr; })) {
    throw InvalidArgument("settings must be given before the first allocation");
  }
  chosen_settings = settings;
  found_hardware.reset();
}

}  // namespace jitalloc
