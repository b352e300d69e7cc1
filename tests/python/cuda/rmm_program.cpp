// Uses the pool through RMM's and Thrust's own headers, and prints what it sees.
#include <jitalloc/adapters/cccl.hpp>
#include <rmm/device_buffer.hpp>
#include <rmm/mr/per_device_resource.hpp>

#include <cstdio>

static_assert(cuda::mr::resource_with<jitalloc::DeviceResource, cuda::mr::device_accessible>);

int main() {
  const auto print_live = [] { std::printf("%zu ", jitalloc::pool(0).statistics().live_bytes); };
  jitalloc::DeviceResource resource(0);
  const cuda::stream_ref stream{cudaStreamLegacy};
  rmm::mr::set_current_device_resource(resource);
  {
    const rmm::device_buffer buffer(4096, stream);
    void* const block = resource.allocate_sync(512);
    print_live();
    resource.deallocate_sync(block, 512);
  }
  print_live();
  try {
    const rmm::device_buffer too_large(std::size_t{1} << 40, stream);
  } catch (const rmm::out_of_memory&) {
    std::puts("refused");
  }
}
