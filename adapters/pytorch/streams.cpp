#include "jitalloc/adapters/pytorch/streams.hpp"

#include "jitalloc/gpu/event.hpp"

namespace jitalloc::pytorch {
namespace {

// An external stream's id is its handle, which is even. See the note on ids in CUDAStream.cpp.
bool is_external(CUDAStream stream) { return stream.id() != 0 && stream.id() % 2 == 0; }

// It carries no work, and only ever waits.
Stream relay_on(DeviceIndex device) {
  static std::array<Stream, C10_COMPILE_TIME_MAX_GPUS> relays;
  static std::array<std::once_flag, C10_COMPILE_TIME_MAX_GPUS> made;
  std::call_once(made.at(device),
                 [&] { relays[device] = pool(device).hardware().create_stream(); });
  return relays[device];
}

}  // namespace

void declare_use_on(Pool& memory, void* block, CUDAStream stream) {
  const int ordinal = memory.device().ordinal;
  const int home = is_pinned(ordinal) ? device_of_pinned(ordinal) : ordinal;
  if (stream.device_index() == home || handle_of(stream.stream()) > kPerThreadStreamHandle)
    return memory.declare_use(block, stream.stream());
  // To a pool, a default stream's handle means its own device's.
  order_after(pool(stream.device_index()).hardware(), relay_on(stream.device_index()),
              stream.stream());
  memory.declare_use(block, relay_on(stream.device_index()));
}

bool Streams::meet(CUDAStream stream, bool may_capture) {
  if (is_external(stream) || stream.device_index() != pool_.device().ordinal) return false;
  const std::lock_guard lock(mutex_);
  bool& is_promised = own_[stream.stream()];
  if (!is_promised && !may_capture &&
      pool_.hardware().identify(stream.stream()) < kFirstSpecialId) {
    pool_.promise_stream(stream.stream());
    is_promised = true;
  }
  return is_promised;
}

Stream Streams::safe_name_for(std::optional<Stream> home) {
  const std::lock_guard lock(mutex_);
  return home && own_.contains(*home) ? *home : any_stream();
}

void Streams::record(void* block, CUDAStream stream, bool may_capture) {
  const bool is_home = stream.device_index() == pool_.device().ordinal &&
                       pool_.find(block).stream == stream.stream();
  if (is_home) return;
  const bool is_promised = meet(stream, may_capture);
  if (is_promised || may_capture) declare_use_on(pool_, block, stream);
  if (is_promised && !may_capture) return;
  const std::lock_guard lock(mutex_);
  const auto [uses, is_first] = late_uses_.try_emplace(block);
  if (is_first) ++complications;
  if (std::ranges::find(uses->second, stream) == uses->second.end()) uses->second.push_back(stream);
}

void Streams::settle_records(void* block) {
  std::unique_lock lock(mutex_);
  const auto uses = late_uses_.extract(block);
  lock.unlock();
  if (uses.empty()) return;
  --complications;
  for (const CUDAStream& stream : uses.mapped()) declare_use_on(pool_, block, stream);
}

}  // namespace jitalloc::pytorch
