// The blocks that one call put to sleep. They are in no lane until they wake.
#pragma once

#include <list>
#include <map>
#include <memory>

#include "jitalloc/allocator/lanes/lane.hpp"

namespace jitalloc {

struct SleepingBlock {
  Block record;
  LaneKey home;
  std::optional<Stream> stream;
  std::shared_ptr<std::byte[]> contents;  // null if they were discarded
};

struct ArenaRange : Range {
  ArenaId arena = kDefaultArena;
};

struct Nap {
  TagId tag = kUntagged;
  std::map<Address, SleepingBlock> blocks;  // guarded by the books lock, since any may be freed
  // The pages that go. With them go their free ranges.
  std::vector<ArenaRange> pages;
  // The ends of blocks that reach into pages which must stay.
  std::vector<ArenaRange> fringes;
  bool has_waited = false;  // for the work that was queued on any of it
};

}  // namespace jitalloc
