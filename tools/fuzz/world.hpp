// All that one run of a program has: the pool under test, and the harness's model of it.
#pragma once

#include <deque>
#include <optional>

#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tools/fuzz/faults.hpp"
#include "jitalloc/tools/fuzz/grid.hpp"
#include "jitalloc/tools/fuzz/kernel_world.hpp"
#include "jitalloc/tools/fuzz/lease.hpp"
#include "jitalloc/tools/fuzz/oracle.hpp"

namespace jitalloc::fuzz {

// Those who queue work share it. Whoever captures on it or destroys it owns it.
struct StreamLife : Leasable {
  explicit StreamLife(Stream stream) : handle(stream) {}
  [[nodiscard]] bool is_default() const { return handle_of(handle) <= kPerThreadStreamHandle; }

  const Stream handle;
  bool alive = true;
  bool promised = false;
  std::optional<std::size_t> only_thread;  // of a per-thread stream
};

struct TestBlock {
  std::span<std::byte> memory;
  TagId tag = kUntagged;
  std::optional<std::byte> value;      // empty until it is written
  bool is_lent = false;                // to a reader, so it is not written again
  std::shared_ptr<StreamLife> stream;  // all its undeclared work is ordered on this
  Users users;
};

// Bytes that were read back, and what they must be once the device is idle.
struct Reading {
  std::span<const std::byte> bytes;
  std::byte value;
};

struct TestGraph {
  Launcher launch;
  std::shared_ptr<GraphLife> life;
  std::shared_ptr<StreamLife> stream;
  std::vector<Reading> readings;  // due from its first launch on
};

struct TestObject {
  ObjectId id{};
  Shape grid;
  std::array<std::byte, kCells> cells{};  // the first byte of each
};

// Who holds something that a lock covers.
struct Mark {
  std::size_t thread;
  bool writes;
};

struct World {
  World(const Setup& chosen, std::unique_ptr<Stage> device)
      : setup(chosen), stage(std::move(device)), faults(setup), oracle(stage->simulator) {}

  // Whether the pool changes only when the calling thread asks it to.
  [[nodiscard]] bool is_quiet() const { return !threads_run && setup.service == 0; }

  const Setup setup;
  const std::unique_ptr<Stage> stage;
  Faults faults;
  Oracle oracle;
  std::optional<Pool> pinned;
  std::optional<Stager> stager;
  std::optional<Pool> pool;
  std::optional<Pool> host;
  std::atomic<int> externals{0};  // that have yet to be handed back
  std::optional<ObjectStore> store;
  bool threads_run = false;

  std::array<Slot<std::optional<TestBlock>>, kSlots> blocks;
  std::array<Slot<std::shared_ptr<StreamLife>>, kStreams> streams;
  std::array<Slot<std::optional<TestGraph>>, 4> graphs;
  std::array<Slot<Arena>, 4> arenas;
  Slot<std::size_t> limit;
  std::atomic<bool> has_had_arenas{false};
  std::atomic<std::int64_t> skipped_ms{0};  // the service thread's clock runs ahead by this

  std::array<Slot<std::shared_ptr<TestObject>>, 6> objects;
  Slot<Pin> pin;
  std::atomic<bool> has_had_objects{false};

  std::optional<KernelWorld> kernels;  // for programs that use it
  LockHierarchy locks;
  std::array<std::atomic<ObjectId>, 3> lockables{locks.attach(), locks.attach(), locks.attach()};

  static constexpr std::size_t kUnits = 8;
  Semaphore semaphore{kUnits};
  std::atomic<std::size_t> units_held{0};

  std::mutex mutex;
  std::deque<Reading> readings;
  std::multimap<std::pair<std::uint64_t, std::size_t>, Mark> marks;  // by object and cell
};

}  // namespace jitalloc::fuzz
