// Ordinary memory as a device. Its streams have no queue, so all their work has always finished.
#pragma once

#include <functional>
#include <memory>

#include "jitalloc/gpu/device.hpp"

namespace jitalloc {

// Told of each page that is made or released, as bytes gained or lost.
using PageWatcher = std::function<void(std::int64_t bytes)>;

std::size_t installed_host_bytes();

// The capacity is the machine's memory unless one is given. Pages cost nothing until touched.
std::unique_ptr<Device> make_host_device(int ordinal, std::optional<std::size_t> capacity = {},
                                         PageWatcher watcher = {});

}  // namespace jitalloc
