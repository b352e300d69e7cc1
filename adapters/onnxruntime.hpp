// A pool as an allocator for ONNX Runtime's C and C++ interfaces.
#pragma once

#include <onnxruntime_cxx_api.h>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/runtime.hpp"

namespace jitalloc {

// Register it with Ort::Env::RegisterAllocator, and set "session.use_env_allocators" to "1" in
// each session's options. It must outlive those sessions and their outputs.
class OnnxAllocator : public OrtAllocator {
 public:
  // For the CPU provider, or with a GPU's number for the CUDA provider.
  explicit OnnxAllocator(int device = device_for_cpu())
      : OrtAllocator{},
        pool_(pool(device)),
        info_(pool_.device().is_gpu ? "Cuda" : "Cpu", OrtDeviceAllocator,
              pool_.device().is_gpu ? device : 0, OrtMemTypeDefault),
        // Its frees name no stream, so on a GPU they wait for all.
        stream_(pool_.device().is_gpu ? any_stream() : nullptr) {
    version = ORT_API_VERSION;
    Alloc = Reserve = allocate;
    Free = deallocate;
    Info = [](const OrtAllocator* self) -> const OrtMemoryInfo* {
      return static_cast<const OnnxAllocator*>(self)->info_;
    };
  }

 private:
  // The runtime does not check for null. It turns an exception into the failed call's status.
  static void* allocate(OrtAllocator* base, std::size_t bytes) {
    const auto& self = *static_cast<OnnxAllocator*>(base);
    return bytes == 0 ? nullptr
                      : self.pool_.allocate(bytes, self.stream_, scope_for(self.library_));
  }

  static void deallocate(OrtAllocator* base, void* block) {
    const auto& self = *static_cast<OnnxAllocator*>(base);
    best_effort("freeing a tensor", [&] { self.pool_.deallocate(block, 0, self.stream_); });
  }

  Pool& pool_;
  Ort::MemoryInfo info_;
  Stream stream_;
  LibraryId library_ = library_named("ONNX Runtime");
};

}  // namespace jitalloc
