#include "jitalloc/tools/bench/player/occupancy.hpp"

#include <dlfcn.h>

#include "jitalloc/config/error.hpp"
#include "jitalloc/tools/bench/null_gpu/null_gpu.hpp"

namespace jitalloc::bench {

void* null_gpu_symbol(const char* name) {
  void* const symbol = dlsym(RTLD_DEFAULT, name);
  if (symbol == nullptr) throw InvalidArgument("this mode needs the null GPU");
  return symbol;
}

template <class Visit>
void Occupancy::for_each_extent(const void* block, std::uint64_t bytes, Visit visit) {
  static const auto translate = JITALLOC_NULL_GPU(null_cuda_translate);
  for (auto address = reinterpret_cast<std::uint64_t>(block); bytes != 0;) {
    const NullCudaExtent extent = translate(address);
    ensure(extent.bytes != 0, "a live block is mapped");
    const std::uint64_t step = std::min(bytes, extent.bytes);
    visit(extent.physical, Claim{extent.physical + step, extent.mapping});
    address += step;
    bytes -= step;
  }
}

void Occupancy::claim(const void* block, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  ensure(reinterpret_cast<std::uint64_t>(block) % 256 == 0, "a block is aligned to 256 bytes");
  for_each_extent(block, bytes, [&](std::uint64_t start, Claim claim) {
    const auto next = claims_.lower_bound(claim.end);
    ensure(next == claims_.begin() || std::prev(next)->second.end <= start,
           "live blocks share no memory");
    claims_.emplace_hint(next, start, claim);
  });
}

void Occupancy::release(const void* block, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  for_each_extent(block, bytes, [&](std::uint64_t start, Claim now) {
    const auto then = claims_.extract(start);
    ensure(then && then.mapped().mapping == now.mapping, "a live block is never remapped");
  });
}

}  // namespace jitalloc::bench
