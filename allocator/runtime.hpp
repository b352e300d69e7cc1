// The process's own pools, one for each device. They open on first use and are never closed.
#pragma once

#include "jitalloc/allocator/inspection/dump.hpp"
#include "jitalloc/allocator/object_store.hpp"
#include "jitalloc/allocator/pool.hpp"
#include "jitalloc/allocator/staging/stager.hpp"
#include "jitalloc/gpu/discovery.hpp"

namespace jitalloc {

// Device -1 is host memory, and `pinned_for(device)` is a device's pinned host memory.
// Throws for a bad setting, a broken driver or an unknown device.
Pool& pool(int device);

// Null unless it is open already.
Pool* opened_pool(int device) noexcept;
// Where a runtime's CPU arrays go: device 0 if that is host memory, and otherwise -1. It does not
// start CUDA, which would spoil a later fork or a later choice of visible devices.
int device_for_cpu();

Stager& stager(int device);

// The tracked objects on those pools.
ObjectStore& objects();

// How many devices there are from 0 up, and what stands behind them.
Hardware hardware();

// See Pool::sleep and Pool::wake. Both refuse a tag that the process has never named.
std::size_t sleep(int device, std::string_view tag, Contents contents = Contents::keep);
void wake(int device, std::string_view tag);

// What `jitalloc dump` would be sent now.
Dump take_dump();
// Only its owner can read the file. Throws InvalidArgument if it cannot be written.
void save_dump(const std::string& path);

// Replaces the settings from the file and the environment. Throws once a pool is open.
void configure(const Settings& settings);

}  // namespace jitalloc
