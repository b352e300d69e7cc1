// Plays a trace through whichever allocator PyTorch has, as its tensors would.
#include <c10/cuda/CUDACachingAllocator.h>
#include <dlfcn.h>

#include <chrono>

#include "../null_gpu/null_gpu.hpp"

// A size of -1 frees the slot. It gives the best round's ns for each operation, and the last one's
// event and mapping calls.
extern "C" void play(std::size_t events, const std::int64_t* slots, const std::int64_t* sizes,
                     const std::int64_t* stream_numbers, double* figures) {
  constexpr int kRounds = 6;
  const auto counters =
      reinterpret_cast<NullCudaCounters (*)()>(dlsym(RTLD_DEFAULT, "null_cuda_counters"));
  const auto driver_calls = [&] {
    return counters != nullptr ? counters().event_calls + counters().mapping_calls : 0;
  };
  std::vector<c10::cuda::CUDAStream> streams{c10::cuda::getDefaultCUDAStream()};
  while (std::ssize(streams) <= *std::max_element(stream_numbers, stream_numbers + events))
    streams.push_back(c10::cuda::getStreamFromPool());
  figures[0] = 1e9;
  for (int round = 0; round < kRounds; ++round) {
    std::vector<c10::DataPtr> blocks(*std::max_element(slots, slots + events) + 1);
    std::int64_t current = -1;
    const std::uint64_t calls_before = driver_calls();
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < events; ++i) {
      if (sizes[i] < 0) {
        blocks[slots[i]].clear();
        continue;
      }
      if (current != stream_numbers[i])
        c10::cuda::setCurrentCUDAStream(streams[current = stream_numbers[i]]);
      blocks[slots[i]] = c10::cuda::CUDACachingAllocator::get()->allocate(sizes[i]);
    }
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    figures[0] = std::min(figures[0], time.count() / double(events));
    figures[1] = double(driver_calls() - calls_before) / double(events);
  }
}
