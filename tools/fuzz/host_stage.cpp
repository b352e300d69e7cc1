#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include "jitalloc/gpu/host_device.hpp"
#include "jitalloc/tools/fuzz/stage.hpp"

namespace jitalloc::fuzz {
namespace {

class HostStage final : public Stage {
 public:
  explicit HostStage(std::size_t capacity) : capacity_(capacity) {}

  [[nodiscard]] std::unique_ptr<Device> open_device(int ordinal) const override {
    return make_host_device(ordinal, capacity_);
  }
  Stream create_stream() override { return reinterpret_cast<Stream>(next_handle_ += 16); }
  void fill(std::span<std::byte> memory, std::byte value, Stream /*stream*/) override {
    std::ranges::fill(memory, value);
  }

  std::span<const std::byte> read(std::span<const std::byte> memory, Stream /*stream*/) override {
    const std::lock_guard lock(mutex_);
    return copies_.emplace_back(memory.begin(), memory.end());
  }

 private:
  std::size_t capacity_;
  std::atomic<std::uintptr_t> next_handle_{0};
  std::mutex mutex_;
  std::deque<std::vector<std::byte>> copies_;
};

}  // namespace

std::unique_ptr<Stage> make_host_stage(const Setup& setup) {
  return std::make_unique<HostStage>(setup.capacity);
}

}  // namespace jitalloc::fuzz
