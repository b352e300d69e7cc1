// Follows every physical byte from user to user. It asks the driver, and never the pool.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "jitalloc/tools/fuzz/stage.hpp"

namespace jitalloc::fuzz {

using simulator::WorkId;

// Guarded by the oracle.
struct GraphLife {
  bool alive = true;
  std::vector<WorkId> launches;
};

// A place in a capture of two streams: how many steps of each it comes after.
using CaptureTime = std::array<unsigned, 2>;

// Whoever must finish with some bytes before their next user starts.
struct Users {
  std::vector<WorkId> work;
  std::vector<std::shared_ptr<GraphLife>> graphs;
  CaptureTime freed_at{};  // in the capture that allocated them
};

struct Claim {
  std::span<std::byte> memory;
  Stream stream = nullptr;
  std::shared_ptr<GraphLife> capture;  // if the stream is in one
  CaptureTime time{};
};

class Oracle {
 public:
  explicit Oracle(simulator::Simulator* simulator) : simulator_(simulator) {}

  // Call it after an allocation. Returns the bytes' earlier work that has yet to finish.
  std::vector<WorkId> claim(const Claim& claim);
  // Call it before a free.
  void release(std::span<std::byte> memory, const Users& users);

  void note_launch(GraphLife& graph, WorkId work);
  void note_end(GraphLife& graph);

  struct Totals {
    std::size_t live_bytes = 0;
    std::size_t live_blocks = 0;
    std::size_t peak_live_bytes = 0;
  };
  Totals totals();
  // The size of the simulated pages that hold a live block.
  std::size_t occupied_page_bytes();

 private:
  struct Holding {
    std::uint64_t end;
    const std::byte* block;
    simulator::Extent extent;
  };
  struct Residue {
    std::uint64_t end;
    Users users;
  };

  [[nodiscard]] std::vector<simulator::Extent> extents_of(std::span<std::byte> memory) const;
  void inherit(const Users& users, const Claim& claim, std::vector<WorkId>& pending) const;
  void split_residue_at(std::uint64_t physical);

  simulator::Simulator* simulator_;
  std::mutex mutex_;
  std::map<std::uint64_t, Holding> live_;  // by physical address, as is the next
  std::map<std::uint64_t, Residue> freed_;
  Totals totals_;
};

}  // namespace jitalloc::fuzz
