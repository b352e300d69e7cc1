#include "jitalloc/allocator/staging/stager.hpp"

#include <algorithm>
#include <deque>

#include "jitalloc/allocator/allocation.hpp"
#include "jitalloc/allocator/staging/chunks.hpp"
#include "jitalloc/allocator/staging/throttle.hpp"
#include "jitalloc/buffers/strided_copy.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

// Long enough to hide the cost of a call, and short enough to stay in the cache until it is sent.
constexpr std::size_t kLongestChunk = 4 * MiB;

View packed_in(const Allocation& buffer, const Shape& piece) {
  return {buffer.bytes(), piece.dense()};
}

// One chunk of a download.
struct Arrival {
  Arrival(Pool& pinned, const Shape& part, Stream stream)
      : piece(part),
        buffer(pinned, part.dense_bytes(), stream),
        landed(pinned.hardware(), stream) {}

  Shape piece;
  Allocation buffer;
  Event landed;
};

}  // namespace

Stager::Stager(Pool& pinned, Executor executor)
    : pinned_(pinned),
      device_(pinned.hardware()),
      executor_(std::move(executor)),
      throttle_(std::make_unique<Throttle>(device_, 2 * kLongestChunk)) {}

Stager::~Stager() = default;

std::size_t Stager::chunk_bytes() const {
  return std::clamp(pinned_.limit() / 8, 64 * KiB, kLongestChunk);
}

StreamId Stager::identify(Stream stream) const {
  require_driver();
  const StreamId id = device_.identify(stream);
  if (id >= kFirstSpecialId)
    throw InvalidArgument("a staged transfer needs a stream that is not being captured");
  return id;
}

void Stager::upload(std::span<std::byte> on_device, const ConstView& from, Stream stream) {
  const View dense(on_device, from.shape().dense());
  if (!device_.info().is_gpu || dense.shape().element_count() == 0)
    return strided_copy(dense, from, executor_);
  const StreamId id = identify(stream);
  const ThreadScopeChange scope(scope_for(kStagingLibrary));
  std::byte* next = on_device.data();
  for_each_chunk(from.shape(), chunk_bytes(), [&](const Shape& piece) {
    throttle_->admit(piece.dense_bytes(), stream, id);
    // It is freed behind its transfer, so the pool keeps it from reuse until that ends.
    const Allocation buffer(pinned_, piece.dense_bytes(), stream);
    strided_copy(packed_in(buffer, piece), from.as(piece), executor_);
    device_.copy_to_device(std::exchange(next, next + buffer.size()), buffer.bytes(), stream);
  });
}

void Stager::download(const View& to, std::span<const std::byte> on_device, Stream stream) {
  const ConstView dense(on_device, to.shape().dense());
  if (!device_.info().is_gpu || dense.shape().element_count() == 0)
    return strided_copy(to, dense, executor_);
  check_writable(to);
  std::ignore = identify(stream);
  const ThreadScopeChange scope(scope_for(kStagingLibrary));
  std::deque<Arrival> in_flight;
  const auto unpack_oldest = [&] {
    const Arrival& oldest = in_flight.front();
    oldest.landed.wait_on_host();
    strided_copy(to.as(oldest.piece), packed_in(oldest.buffer, oldest.piece), executor_);
    in_flight.pop_front();
  };
  const std::byte* next = on_device.data();
  for_each_chunk(to.shape(), chunk_bytes(), [&](const Shape& piece) {
    Arrival& arrival = in_flight.emplace_back(pinned_, piece, stream);
    device_.copy_to_host(arrival.buffer.bytes(), std::exchange(next, next + piece.dense_bytes()),
                         stream);
    arrival.landed.record(stream);
    if (in_flight.size() == 2) unpack_oldest();
  });
  unpack_oldest();
}

}  // namespace jitalloc
