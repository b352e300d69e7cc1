#include "jitalloc/allocator/device_heap.hpp"

#include <fmt/format.h>

#include <bit>

#include "jitalloc/allocator/staging/records.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {

using namespace kernel;

DeviceHeap::DeviceHeap(Pool& pool, Stager& stager, std::size_t bytes, Stream stream,
                       unsigned stripes)
    : pool_(pool),
      stager_(stager),
      header_(pool, sizeof(HeapHeader), stream),
      stripes_(std::bit_floor(
          std::clamp<std::size_t>(stripes != 0 ? stripes : bytes / (64 * MiB), 1, kMostStripes))) {
  segments_.reserve(kMostSegments);
  pool_.show(note_);
  reset();
  grow(bytes);
}

void DeviceHeap::open_segment(std::size_t number, const Allocation& memory) {
  const Segment segment{memory.bytes().data(),
                        static_cast<u32>(memory.size() / Segment::kBytesForEachPage), 0};
  pool_.hardware().zero(memory.bytes().subspan(std::size_t{segment.pages} * kPageBytes),
                        header_.stream());
  // Whatever was refused before may fit now.
  pool_.hardware().zero(std::as_writable_bytes(std::span(&header()->searched_at[0], kClasses + 1)),
                        header_.stream());
  write_record(stager_, &header()->segments[number], segment, header_.stream());
}

void DeviceHeap::grow(std::size_t bytes) {
  if (bytes < 256 * KiB || bytes > 64 * GiB)
    throw InvalidArgument(
        fmt::format("a heap takes 256 KiB to 64 GiB at a time, not {}", format_bytes(bytes)));
  if (segments_.size() == kMostSegments)
    throw InvalidArgument(fmt::format("a heap can grow {} times", kMostSegments - 1));
  const ThreadScopeChange scope(scope_for(kHeapLibrary));
  Allocation memory(pool_, bytes, header_.stream());
  open_segment(segments_.size(), memory);
  segments_.push_back(std::move(memory));
  note_->capacity_bytes += bytes;
}

void DeviceHeap::reset() {
  note_->live_bytes = note_->live_blocks = note_->refusals = 0;
  pool_.hardware().zero(header_.bytes(), header_.stream());
  write_record(stager_, &header()->stripes, u32{stripes_}, header_.stream());
  for (std::size_t number = 0; number < segments_.size(); ++number)
    open_segment(number, segments_[number]);
}

BlockMutexArray::BlockMutexArray(Pool& pool, Stager& stager, unsigned count, Stream stream)
    : stager_(stager),
      count_(count),
      memory_(pool, count * sizeof(Lock) + sizeof(FaultLog), stream) {
  pool.hardware().zero(memory_.bytes(), stream);
}

BlockMutex BlockMutexArray::for_kernels() const noexcept {
  auto* const locks = static_cast<Lock*>(memory_.data());
  return {locks, count_, reinterpret_cast<FaultLog*>(locks + count_)};
}

FaultLog BlockMutexArray::faults() const {
  return read_records(
             stager_,
             reinterpret_cast<const FaultLog*>(static_cast<Lock*>(memory_.data()) + count_), 1,
             memory_.stream())
      .front();
}

}  // namespace jitalloc
