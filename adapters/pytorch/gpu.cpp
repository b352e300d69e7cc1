#include "jitalloc/adapters/pytorch/gpu.hpp"

#include <c10/core/impl/GPUTrace.h>
#include <c10/cuda/CUDAFunctions.h>

namespace jitalloc::pytorch {
namespace {

std::array<std::atomic<Gpu*>, C10_COMPILE_TIME_MAX_GPUS> open_gpus{};
std::mutex opening;
auto& set_up_steps = *new std::vector<std::function<void(Gpu&)>>;

// The promised stream that this thread last used. While that stays the same, a tensor costs little
// more than the pool's own call.
struct LastStream {
  Pool* pool;
  c10::StreamId id;
  DeviceIndex device;
  Stream handle;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local LastStream last_stream{nullptr, 0, -1,
                                                                                 nullptr};

bool is_plain_sailing() {
  return complications.load(std::memory_order_relaxed) == 0 && !c10::impl::GPUTrace::haveState &&
         !c10::memoryProfilingEnabled();
}

[[gnu::noinline]] at::DataPtr allocate_tensor_slow(std::size_t bytes, CUDAStream stream) {
  if (bytes == 0) return data_ptr(nullptr, stream.device_index());
  void* const block = Gpu::at(stream.device_index()).allocate(bytes, stream);
  return block != nullptr ? data_ptr(block, stream.device_index()) : native->allocate(bytes);
}

// Tensors that other processes have finished with are freed only when one of these runs.
void run_free_memory_callbacks() {
  for (const std::string& name : c10::FreeCudaMemoryCallbacksRegistry()->Keys())
    c10::FreeCudaMemoryCallbacksRegistry()->Create(name)->Execute();
}

}  // namespace

Gpu* Gpu::find(DeviceIndex device) {
  TORCH_CHECK(device >= 0 && device < c10::cuda::device_count(), "Invalid device argument ",
              int{device});
  return open_gpus.at(device);
}

Gpu& Gpu::at(DeviceIndex device) {
  if (Gpu* const known = find(device)) return *known;
  const std::lock_guard lock(opening);
  if (Gpu* const known = find(device)) return *known;
  TORCH_CHECK(hardware().backend == Backend::cuda,
              "a CUDA tensor was asked for, but JITALLOC_BACKEND is host");
  auto fresh = std::make_unique<Gpu>(device);
  for (const auto& set_up : set_up_steps) set_up(*fresh);
  return *(open_gpus[device] = fresh.release());
}

Gpu* Gpu::owner_of(const void* pointer) {
  for (Gpu* gpu : open_gpus) {
    if (gpu != nullptr && gpu->pool.contains(pointer)) return gpu;
  }
  return nullptr;
}

std::vector<Gpu*> Gpu::all_open() {
  std::vector<Gpu*> gpus(open_gpus.begin(), open_gpus.end());
  std::erase(gpus, nullptr);
  return gpus;
}

void Gpu::for_each_ever(const std::function<void(Gpu&)>& set_up) {
  const std::lock_guard lock(opening);
  for (Gpu* gpu : all_open()) set_up(*gpu);
  set_up_steps.push_back(set_up);
}

void* Gpu::allocate(std::size_t bytes, CUDAStream stream) {
  ThreadScope scope = scope_for(kLibrary);
  const ArenaId routed = private_pools.route(stream.stream());
  if (routed == PrivatePools::kNative || !native->isEnabled()) return nullptr;
  if (routed != kDefaultArena) scope.arena = routed;
  if (streams.meet(stream, private_pools.is_routing()))
    last_stream = {&pool, stream.id(), index, stream.stream()};
  void* const block = allocate_with_effort(bytes, stream.stream(), scope);
  report(block, true);
  return block;
}

void* Gpu::allocate_with_effort(std::size_t bytes, Stream stream, ThreadScope scope) try {
  const auto attempt = [&](ArenaId arena) -> void* {
    try {
      return pool.allocate(bytes, stream, {arena, scope.tag, scope.library, true});
    } catch (const OutOfMemory&) {
      return nullptr;
    }
  };
  if (void* const block = attempt(scope.arena)) return block;
  run_free_memory_callbacks();
  for (const ArenaId lender :
       scope.arena == kDefaultArena ? private_pools.lenders() : std::vector<ArenaId>()) {
    if (void* const block = attempt(lender)) return block;
  }
  return pool.allocate(bytes, stream, scope);
} catch (const OutOfMemory& refusal) {
  const Statistics& now = refusal.statistics();
  const std::size_t device_free = now.device_free_bytes.value_or(0);
  journal.note(TraceEntry::OOM, {device_free, bytes, stream});
  c10::reportOutOfMemoryToProfiler(static_cast<std::int64_t>(bytes), now.live_bytes,
                                   now.physical_bytes, {c10::kCUDA, index});
  for (const auto& observer : observers) observer(index, bytes, now.limit_bytes, device_free);
  // Libraries that search for a batch size look for these first words.
  C10_THROW_ERROR(OutOfMemoryError, c10::str("CUDA out of memory. jitalloc: ", refusal.what()));
}

void* Gpu::allocate_at(void* address, std::size_t bytes) {
  void* const block = pool.allocate_at(address, bytes, scope_for(kLibrary));
  report(block, true);
  return block;
}

void Gpu::deallocate(void* block) {
  if (!pool.hardware().reachable()) return;
  const Stream stream = streams.safe_name_for(pool.find(block).stream);
  streams.settle_records(block);
  report(block, false);
  pool.deallocate(block, 0, stream);
}

// A free is reported before it happens, since its address may then be another thread's.
void Gpu::report(const void* block, bool is_allocation) {
  if (const auto* const sanitizer = c10::impl::GPUTrace::get_trace()) {
    const auto address = reinterpret_cast<Address>(block);
    is_allocation ? (*sanitizer)->trace_gpu_memory_allocation(c10::kCUDA, address)
                  : (*sanitizer)->trace_gpu_memory_deallocation(c10::kCUDA, address);
  }
  if (!journal.is_kept() && !c10::memoryProfilingEnabled()) return;
  const BlockInfo info = pool.find(block);
  const auto change = static_cast<std::int64_t>(info.bytes) * (is_allocation ? 1 : -1);
  c10::reportMemoryUsageToProfiler(const_cast<void*>(block), change,
                                   pool.live_bytes() - (is_allocation ? 0 : info.bytes),
                                   pool.physical_bytes(), {c10::kCUDA, index});
  if (!journal.is_kept()) return;
  MempoolId_t pool_id;
  for (const auto& [id, arena] : private_pools.own_arenas()) {
    if (arena == info.arena) pool_id = id;
  }
  is_allocation ? journal.note_allocation(info, pool_id) : journal.note_free(info, pool_id);
}

at::DataPtr allocate_tensor(std::size_t bytes) {
  const CUDAStream stream = c10::cuda::getCurrentCUDAStream();
  const LastStream& last = last_stream;
  if (stream.id() == last.id && stream.device_index() == last.device && bytes != 0 &&
      is_plain_sailing()) [[likely]] {
    ThreadScope scope = scope_for(kLibrary);
    scope.will_retry = true;
    try {
      return data_ptr(last.pool->allocate(bytes, last.handle, scope), last.device);
    } catch (const OutOfMemory&) {
      // The slow path has more to try.
    }
  }
  return allocate_tensor_slow(bytes, stream);
}

void delete_tensor(void* block) noexcept {
  best_effort("freeing a tensor", [block] {
    const LastStream& last = last_stream;
    if (last.pool != nullptr && is_plain_sailing() && last.pool->try_deallocate(block, last.handle))
        [[likely]]
      return;
    Gpu* const owner = Gpu::owner_of(block);
    owner != nullptr ? owner->deallocate(block) : native->raw_delete(block);
  });
}

}  // namespace jitalloc::pytorch
