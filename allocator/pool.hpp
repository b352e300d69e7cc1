// One device's memory, allocated and freed in stream order. Any thread may call any member.
#pragma once

#include <limits>
#include <memory>
#include <stop_token>

#include "jitalloc/allocator/arena.hpp"
#include "jitalloc/allocator/blocks.hpp"
#include "jitalloc/allocator/out_of_memory.hpp"
#include "jitalloc/allocator/ranges/range.hpp"
#include "jitalloc/allocator/statistics.hpp"
#include "jitalloc/config/settings.hpp"
#include "jitalloc/gpu/device.hpp"
#include "jitalloc/locking/semaphore.hpp"

namespace jitalloc {

struct PoolState;
struct HeapNote;
struct Survey;
class Relief;
class Stager;
class Witness;

// Who calls `Pool::maintain`.
enum class Upkeep { service_thread, caller };

// What becomes of the bytes in memory that goes to sleep.
enum class Contents { keep, discard };

class Pool {
 public:
  static constexpr std::size_t kAll = std::numeric_limits<std::size_t>::max();

  explicit Pool(std::unique_ptr<Device> device, const Settings& settings = {},
                Upkeep upkeep = Upkeep::service_thread, Witness* witness = nullptr);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  // Waits for the work queued before each free. Blocks that are still live lose their memory.
  ~Pool();

  // Aligned to 256 bytes, and ready for work queued on `stream` from now on. The block carries
  // the scope's tag and comes from its arena. Throws OutOfMemory rather than wait for a free.
  // Pinned memory is ready for the CPU at once, whatever the stream.
  [[nodiscard]] void* allocate(std::size_t bytes, Stream stream, ThreadScope scope = thread_scope);
  // Null unless the stream has such a range at hand. It waits for nothing.
  [[nodiscard]] void* try_allocate(std::size_t bytes, Stream stream, ThreadScope scope);
  [[nodiscard]] void* allocate_until(std::size_t bytes, Stream stream, Deadline deadline,
                                     const std::stop_token& stop = {});

  // Work already queued on `stream` may go on using the block, and the stream may be destroyed
  // straight afterwards. `bytes` is the size that was asked for, or 0. Null is ignored.
  // A mistaken free throws InvalidArgument and changes nothing.
  void deallocate(void* pointer, std::size_t bytes, Stream stream);

  // For a block that no queued work uses, except as it was declared.
  void deallocate_unused(void* pointer);

  // For callers whose frees have only a pointer. The first frees the block if it was allocated for
  // that stream and needs nothing more, and otherwise changes nothing. The last throws as a free
  // does.
  [[nodiscard]] bool try_deallocate(void* pointer, Stream likely_stream);
  [[nodiscard]] bool contains(const void* pointer) const noexcept {
    return reinterpret_cast<Address>(pointer) - first_address_ < address_bytes_;
  }
  [[nodiscard]] BlockInfo find(const void* pointer) const;

  // Keeps the block from reuse until the work queued on `stream` so far has finished. For a
  // promised stream, that is the work queued until the block is freed.
  void declare_use(void* pointer, Stream stream);

  // Promises that the stream outlives the pool, and captures only between `announce_capture` and
  // `end_capture`. Its allocations and frees then make no driver call.
  void promise_stream(Stream stream);
  void announce_capture();
  void end_capture();

  [[nodiscard]] Arena create_arena(ArenaKind kind, std::string name);
  // An exclusive arena that starts with `bytes` of pages.
  [[nodiscard]] Arena reserve(std::size_t bytes, std::string name = "reservation");
  [[nodiscard]] Arena reserve_until(std::size_t bytes, Deadline deadline,
                                    const std::stop_token& stop = {},
                                    std::string name = "reservation");

  // Of one arena, or of all.
  [[nodiscard]] ArenaLayout layout(std::optional<ArenaId> arena) const;
  // In address order.
  [[nodiscard]] std::vector<Range> pages() const;
  // Takes a range that is free in a fixed arena, so that an earlier layout can be restored.
  [[nodiscard]] void* allocate_at(void* address, std::size_t bytes,
                                  ThreadScope scope = thread_scope);

  // What sharing.hpp is built on. `offset` counts from the start of the block's first page.
  [[nodiscard]] SharedBlock share(void* pointer);
  [[nodiscard]] ExportedPage export_page(const SharedBlock& block, std::size_t offset);

  // Gives idle pages back to the driver until they come to `bytes`, and returns how much that
  // was. Waits for queued work if pages that are free of it are too few.
  std::size_t trim(std::size_t bytes = kAll);
  // Waits for the device, and gives up each page that holds only this tag's blocks. Returns their
  // bytes. The blocks keep their addresses and may be freed, but not used, until `wake`. The stager
  // may be null where no contents are kept. If it throws, the blocks are awake or asleep, and
  // whole.
  std::size_t sleep(TagId tag, Contents contents, Stager* stager);
  // If it throws, they stay asleep with their contents, and it can be called again.
  void wake(TagId tag, Stager* stager);
  // Pages beyond a lower limit go back as they fall idle.
  void set_limit(Size limit);
  // Asked for memory before any request is refused. False if the pool has one already.
  [[nodiscard]] bool set_relief(Relief& relief) noexcept;
  // No request may be under way.
  void remove_relief() noexcept;
  // Lets another GPU reach every block, present and future.
  void enable_peer(int device);

  [[nodiscard]] Statistics statistics() const;
  [[nodiscard]] std::vector<TagUsage> tag_usage() const;
  // For dumps. It gives up at the deadline on locks that are stuck, and never calls the driver.
  [[nodiscard]] Survey survey(Deadline deadline) const;
  // Surveys show the note for as long as it lives.
  void show(const std::shared_ptr<const HeapNote>& heap);
  // Completes the refusal of a request whose scope said that it would retry.
  [[nodiscard]] OutOfMemory explain(const OutOfMemory& refusal) const;
  void reset_peaks();
  // These three are quick, and call no driver.
  [[nodiscard]] std::size_t live_bytes() const;
  [[nodiscard]] std::size_t physical_bytes() const noexcept;
  [[nodiscard]] std::size_t limit() const noexcept;
  [[nodiscard]] const DeviceInfo& device() const noexcept;
  [[nodiscard]] Device& hardware() const noexcept;

  // One round of background work, meant for every 100 ms. It steps aside for a miss in progress.
  void maintain(Deadline now);
  // Checks every internal structure, and throws Corruption.
  void validate() const;

 private:
  // Throws Unavailable where the device can no longer be called.
  [[gnu::noinline]] [[nodiscard]] PoolState& open_state() const;

  std::unique_ptr<PoolState> state_;
  Address first_address_;
  std::size_t address_bytes_;
};

}  // namespace jitalloc
