// A store with pools of its own, on the CUDA path.
#pragma once

#include <map>

#include "jitalloc/tests/support/gpu_test.hpp"

namespace jitalloc::test {

inline Shape bytes_shape(std::size_t bytes) { return {{}, {static_cast<std::int64_t>(bytes)}}; }

class ObjectTest : public GpuTest {
 public:
  Pool& pool_for(int ordinal) {
    const std::lock_guard lock(mutex_);
    auto& pool = pools_[ordinal];
    if (!pool)
      pool = std::make_unique<Pool>(
          ordinal == kHostMemory ? make_host_device(ordinal) : make_cuda_device(ordinal),
          Settings{.limit = GiB});
    return *pool;
  }

  void limit_to(std::size_t bytes) { pool_for(0).set_limit(bytes); }

  // Written on the device, so that it has no host copy.
  ObjectId painted(std::size_t bytes, unsigned char value) {
    const ObjectId object = store.create(bytes_shape(bytes));
    paint(store.access({object, AccessMode::overwrite}, gpu).data(), bytes, value, stream);
    return object;
  }

  bool device_holds(ObjectId object, unsigned char value, Stream on) {
    const Sample sample(*context, store.access({object, AccessMode::read}, {0, on}).data(),
                        store.shape(object).dense_bytes(), on);
    synchronize(on);
    return sample.is_all(value);
  }

  int first_byte(ObjectId object) {
    return *store.access({object, AccessMode::read}, Side::host()).data<unsigned char>();
  }

 private:
  std::mutex mutex_;
  std::map<int, std::unique_ptr<Pool>> pools_;

 public:
  const OwnedStream stream;
  const Side gpu{0, stream};
  ObjectStore store{[this](int ordinal) -> Pool& { return pool_for(ordinal); }};
};

}  // namespace jitalloc::test
