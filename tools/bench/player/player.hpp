// A trace held in memory, and one thread's way through it.
#pragma once

#include <dlfcn.h>

#include <map>
#include <string>
#include <vector>

#include "jitalloc/config/error.hpp"
#include "jitalloc/tools/bench/player/occupancy.hpp"
#include "jitalloc/tools/rig/rig.hpp"
#include "jitalloc/tools/trace/trace.hpp"

namespace jitalloc::bench {

struct LoadedTrace {
  explicit LoadedTrace(const std::string& path) {
    trace::Reader reader(path);
    std::map<std::uint32_t, trace::Event> live;
    std::size_t live_bytes = 0;
    while (const auto event = reader.next()) {
      if (event->bytes == 0) continue;  // the peers answer these with null
      events.push_back(*event);
      event->allocates ? void(live[event->slot] = *event) : void(live.erase(event->slot));
      live_bytes = event->allocates ? live_bytes + event->bytes : live_bytes - event->bytes;
      peak_live = std::max(peak_live, live_bytes);
      slots = std::max<std::size_t>(slots, event->slot + 1);
      streams = std::max<std::size_t>(streams, event->stream + 1);
    }
    recorded = events.size();
    for (const auto& [slot, born] : live) events.push_back({born.bytes, slot, born.stream, false});
  }

  std::vector<trace::Event> events;  // ends with frees of whatever the file leaves live
  std::size_t recorded = 0;
  std::size_t slots = 0;
  std::size_t streams = 0;
  std::size_t peak_live = 0;
};

struct Allocator {
  Allocator(const std::string& path, const std::string& prefix) {
    void* const library = dlopen(path.c_str(), RTLD_LAZY);
    if (library == nullptr) throw InvalidArgument(dlerror());
    allocate = reinterpret_cast<decltype(allocate)>(dlsym(library, (prefix + "_alloc").c_str()));
    free = reinterpret_cast<decltype(free)>(dlsym(library, (prefix + "_free").c_str()));
    if (allocate == nullptr || free == nullptr)
      throw InvalidArgument(path + " is not an allocator");
  }

  void* (*allocate)(std::size_t bytes, int device, CUstream stream);
  void (*free)(void* pointer, std::size_t bytes, int device, CUstream stream);
};

class Player {
 public:
  Player(const LoadedTrace& trace, Allocator allocator)
      : allocator_(allocator), pointers_(trace.slots), streams_(trace.streams) {
    for (CUstream& stream : streams_)
      rig::check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
  }

  // Throws std::bad_alloc.
  void play(const trace::Event& event) {
    void*& pointer = pointers_[event.slot];
    if (!event.allocates) return allocator_.free(pointer, event.bytes, 0, streams_[event.stream]);
    pointer = allocator_.allocate(event.bytes, 0, streams_[event.stream]);
    if (pointer == nullptr) throw std::bad_alloc();
  }

  void play(const trace::Event& event, Occupancy& occupancy) {
    if (!event.allocates) occupancy.release(pointers_[event.slot], event.bytes);
    play(event);
    if (event.allocates) occupancy.claim(pointers_[event.slot], event.bytes);
  }

 private:
  Allocator allocator_;
  std::vector<void*> pointers_;
  std::vector<CUstream> streams_;
};

}  // namespace jitalloc::bench
