// One of a program's threads, and the moves that operations are made of.
#pragma once

#include "jitalloc/tools/fuzz/board.hpp"
#include "jitalloc/tools/fuzz/world.hpp"

namespace jitalloc::fuzz {

// A stream that is safe to queue work on while this lives. It is false if there is none.
struct StreamUse {
  explicit operator bool() const { return lease != nullptr; }
  operator Stream() const { return life->handle; }

  std::shared_ptr<StreamLife> life;
  Leasable::Lease lease;
};

class Worker {
 public:
  Worker(World& shared, std::size_t thread);

  // Calls the library, and again if an injected fault made it fail. False for out of memory.
  // `promises_fit` is whether a refusal must be justified by the fit promise.
  bool attempt(const std::function<void()>& call, bool promises_fit = false);
  // For calls that have no reason to fail.
  void must(const std::function<void()>& call) {
    expect(attempt(call), "out of memory in a call that allocates nothing");
  }

  StreamUse use(const std::shared_ptr<StreamLife>& stream, bool alone = false) const;
  StreamUse use(std::size_t slot, bool alone = false);

  // Both check the block against the oracle.
  std::optional<TestBlock> allocate(std::size_t bytes, const StreamUse& stream,
                                    const Claim& in_capture = {});
  TestBlock adopt(void* pointer, std::size_t bytes, const StreamUse& stream, Claim claim = {});
  void free(std::optional<TestBlock>& block, Stream stream, bool tells_size = true);

  void write(TestBlock& block, Stream stream, std::uint64_t choice);
  [[nodiscard]] std::vector<Reading> read(TestBlock& block, Stream stream);
  void expect_later(const std::vector<Reading>& readings);

  // Gives other threads time to run into whatever this one holds.
  static void linger(std::uint64_t choice);

  // Compares the pool's statistics with the oracle's and the driver's.
  Statistics audit();

  World& world;
  Stage& stage;
  const std::size_t number;
  bool holds_global = false;
  int accesses = 0;  // calls that are open

 private:
  void check_refusal(const OutOfMemory& refusal);
  void note_work(TestBlock& block) const;

  std::shared_ptr<StreamLife> own_stream_;
};

}  // namespace jitalloc::fuzz
