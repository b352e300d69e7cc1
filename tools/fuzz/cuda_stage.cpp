#include <list>
#include <mutex>

#include "jitalloc/config/error.hpp"
#include "jitalloc/gpu/cuda_device.hpp"
#include "jitalloc/tools/fuzz/stage.hpp"
#include "jitalloc/tools/rig/rig.hpp"

namespace jitalloc::fuzz {
namespace {

class CudaStage final : public Stage {
 public:
  explicit CudaStage(simulator::Simulator* controls) {
    is_gpu = true;
    simulator = controls;
  }

  [[nodiscard]] std::unique_ptr<Device> open_device(int ordinal) const override {
    return make_cuda_device(ordinal);
  }
  void enter_thread() override { context_.make_current(); }

  Stream create_stream() override {
    CUstream stream = nullptr;
    rig::check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
    return stream;
  }

  void destroy_stream(Stream stream) override { cuStreamDestroy(stream); }
  void order_after(Stream later, Stream earlier) override { rig::order_after(later, earlier); }
  void synchronize_all() override { rig::check(cuCtxSynchronize(), "cuCtxSynchronize"); }

  // Relaxed only for this call, so that the library meets other threads' captures unprotected.
  void synchronize(Stream stream) override {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cuThreadExchangeStreamCaptureMode(&mode);
    const CUresult result = cuStreamSynchronize(stream);
    cuThreadExchangeStreamCaptureMode(&mode);
    rig::check(result, "cuStreamSynchronize");
  }

  void delay(Stream stream) override {
    if (simulator != nullptr) return;
    const std::lock_guard lock(mutex_);
    gates_.emplace_back(context_, stream, std::chrono::milliseconds(2));
  }

  void fill(std::span<std::byte> memory, std::byte value, Stream stream) override {
    rig::check(cuMemsetD8Async(rig::on_device(memory.data()), std::to_integer<unsigned char>(value),
                               memory.size(), stream),
               "cuMemsetD8Async");
  }

  std::span<const std::byte> read(std::span<const std::byte> memory, Stream stream) override try {
    const std::span<std::byte> copy = context_.pinned(memory.size());
    rig::check(cuMemcpyDtoHAsync(copy.data(), rig::on_device(memory.data()), memory.size(), stream),
               "cuMemcpyDtoHAsync");
    return copy;
  } catch (const InvalidArgument&) {
    return {};
  }

  Launcher capture(Stream stream, const std::function<void()>& queue_work) override {
    return [graph = std::make_shared<rig::Graph>(stream, queue_work)](Stream on) {
      graph->launch(on);
    };
  }

 private:
  rig::Context context_;
  std::mutex mutex_;
  std::list<rig::Gate> gates_;
};

}  // namespace

std::unique_ptr<Stage> make_cuda_stage(const Setup& setup) {
  simulator::Simulator* const simulator = simulator::Simulator::find();
  if (simulator != nullptr) simulator->reset({.gpus = 1, .capacity = setup.capacity});
  return std::make_unique<CudaStage>(simulator);
}

}  // namespace jitalloc::fuzz
