// The device as a program uses it: real driver calls on a GPU or the simulated driver, and plain
// loads and stores on the host. A failed call throws DeviceFailure.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "jitalloc/gpu/device.hpp"
#include "jitalloc/tools/fuzz/program.hpp"
#include "jitalloc/tools/simulator/simulator.hpp"

namespace jitalloc::fuzz {

// Destroys the graph with it.
using Launcher = std::function<void(Stream)>;

class Stage {
 public:
  virtual ~Stage() = default;

  [[nodiscard]] virtual std::unique_ptr<Device> open_device(int ordinal) const = 0;
  virtual void enter_thread() {}

  virtual Stream create_stream() = 0;
  virtual void destroy_stream(Stream /*stream*/) {}
  virtual void order_after(Stream /*later*/, Stream /*earlier*/) {}
  virtual void synchronize(Stream /*stream*/) {}
  virtual void synchronize_all() {}
  // Makes the stream's later work late, on a GPU. Simulated work is as late as it can be anyway.
  virtual void delay(Stream /*stream*/) {}

  virtual void fill(std::span<std::byte> memory, std::byte value, Stream stream) = 0;
  // Queues a copy to memory that lasts as long as this object. Empty once there is none left.
  virtual std::span<const std::byte> read(std::span<const std::byte> memory, Stream stream) = 0;
  // Empty where streams cannot capture.
  virtual Launcher capture(Stream /*stream*/, const std::function<void()>& /*queue_work*/) {
    return {};
  }

  bool is_gpu = false;
  simulator::Simulator* simulator = nullptr;  // null on the host and on a real GPU
};

std::unique_ptr<Stage> make_host_stage(const Setup& setup);
std::unique_ptr<Stage> make_cuda_stage(const Setup& setup);

}  // namespace jitalloc::fuzz
