#include "jitalloc/allocator/runtime.hpp"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <mutex>

#include "jitalloc/allocator/inspection/dump_files.hpp"
#include "jitalloc/allocator/inspection/inspect.hpp"
#include "jitalloc/allocator/inspection/process_witness.hpp"
#include "jitalloc/allocator/process.hpp"
#include "jitalloc/config/configuration.hpp"
#include "jitalloc/config/error.hpp"
#include "jitalloc/gpu/driver_library.hpp"

namespace jitalloc {
namespace {

// One thing for each of a run of devices, made on first use under the runtime mutex.
template <class Thing, int FirstDevice>
class PerDevice {
 public:
  // `make` throws for a device that does not exist.
  template <class Make>
  Thing& obtain(int device, Make make) {
    Thing* const known = find(device);
    return known != nullptr ? *known : obtain_slow(device, make);
  }

  [[nodiscard]] Thing* find(int device) const {
    return slot_of(device) < things_.size()
               ? things_[slot_of(device)].load(std::memory_order_acquire)
               : nullptr;
  }

 private:
  static std::size_t slot_of(int device) {
    return static_cast<std::size_t>(device) - std::size_t(FirstDevice);
  }

  template <class Make>
  [[gnu::noinline]] Thing& obtain_slow(int device, Make make) {
    const std::lock_guard lock(runtime_mutex());
    if (Thing* const known = find(device)) return *known;
    std::unique_ptr<Thing> made = make(device);
    things_.at(slot_of(device)).store(made.get(), std::memory_order_release);
    return *made.release();
  }

  std::array<std::atomic<Thing*>, kMostDevices - FirstDevice> things_{};
};

// All are written under the runtime mutex.
constinit PerDevice<Pool, pinned_for(0)> pools;
constinit PerDevice<Stager, 0> stagers;
constinit PerDevice<ObjectStore, 0> stores;  // there is one, for all devices
constinit Settings* chosen_settings = nullptr;
constinit std::optional<Hardware> found_hardware;
constinit ProcessWitness* witness = nullptr;  // from when the first pool opens

const Settings& settings() {
  if (chosen_settings == nullptr)
    chosen_settings = new Settings(Configuration::load(process_environment()).settings());
  set_log_level(chosen_settings->log_level);
  return *chosen_settings;
}

const Hardware& discover() {
  if (!found_hardware) found_hardware = Hardware::discover(settings().backend);
  return *found_hardware;
}

std::unique_ptr<Pool> open_pool(int device) {
  Settings own = settings();
  // The limits are about devices from 0 up, and host memory needs no driver.
  if (device < 0) own.process_limit.reset();
  if (device < 0) own.budget.reset();
  if (device < 0) own.limit = device == kHostMemory ? Settings().limit : own.pinned_limit;
  auto hardware = device == kHostMemory ? make_host_device(device) : discover().open(device);
  if (witness == nullptr) witness = new ProcessWitness(own, take_dump);
  auto opened = std::make_unique<Pool>(std::move(hardware), own, Upkeep::service_thread, witness);
  log(LogLevel::info, fmt::format("{} is {}, with {}", name_of_device(device),
                                  opened->device().name, format_bytes(opened->device().capacity)));
  witness->attend();
  return opened;
}

}  // namespace

Pool& pool(int device) { return pools.obtain(device, open_pool); }

Pool* opened_pool(int device) noexcept { return pools.find(device); }

int device_for_cpu() {
  const std::lock_guard lock(runtime_mutex());
  const Backend backend = found_hardware ? found_hardware->backend : settings().backend;
  const bool has_no_gpu =
      backend == Backend::host || (backend == Backend::automatic && !driver_is_installed());
  return has_no_gpu ? 0 : kHostMemory;
}

Stager& stager(int device) {
  if (Stager* const known = stagers.find(device)) return *known;
  hardware().check(device);
  Pool& pinned = pool(pinned_for(device));
  return stagers.obtain(device, [&](int) { return std::make_unique<Stager>(pinned); });
}

ObjectStore& objects() {
  if (ObjectStore* const known = stores.find(0)) return *known;
  pool(kHostMemory);  // opening it takes the runtime mutex too
  return stores.obtain(0, [](int) { return std::make_unique<ObjectStore>(pool); });
}

Hardware hardware() {
  const std::lock_guard lock(runtime_mutex());
  return discover();
}

std::size_t sleep(int device, std::string_view tag, Contents contents) {
  return pool(device).sleep(known_tag(tag), contents,
                            contents == Contents::keep ? &stager(device) : nullptr);
}

void wake(int device, std::string_view tag) {
  pool(device).wake(known_tag(tag), stagers.find(device));
}

Dump take_dump() {
  std::vector<const Pool*> open;
  const auto add = [&](int ordinal) {
    const Pool* const found = pools.find(ordinal);
    // A forked child has its parent's GPU pools in whatever state the fork found them.
    if (found != nullptr && !(found->device().is_gpu && driver_was_inherited()))
      open.push_back(found);
  };
  for (int device = 0; device < kMostDevices; ++device) add(device);
  add(kHostMemory);
  for (int device = 0; device < kMostDevices; ++device) add(pinned_for(device));
  return inspect(open, stores.find(0));
}

void save_dump(const std::string& path) try {
  save_whole(path, to_json(take_dump()));
} catch (const std::system_error& error) {
  throw InvalidArgument(error.what());
}

void configure(const Settings& settings) {
  const std::lock_guard lock(runtime_mutex());
  if (witness != nullptr)
    throw InvalidArgument("settings must be given before the first allocation");
  delete std::exchange(chosen_settings, new Settings(settings));
  found_hardware.reset();
}

}  // namespace jitalloc
