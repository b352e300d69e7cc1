// Sorts with Thrust. The keys and Thrust's own scratch memory both come from the pool.
#include <jitalloc/adapters/cccl.hpp>
#include <rmm/device_uvector.hpp>
#include <rmm/exec_policy.hpp>
#include <rmm/mr/per_device_resource.hpp>
#include <thrust/sequence.h>
#include <thrust/sort.h>

int main() {
  rmm::mr::set_current_device_resource(jitalloc::DeviceResource(0));
  const cuda::stream_ref stream{cudaStreamPerThread};
  rmm::device_uvector<int> keys(1 << 20, stream);
  thrust::sequence(rmm::exec_policy(stream), keys.begin(), keys.end(), 0, -1);
  thrust::sort(rmm::exec_policy(stream), keys.begin(), keys.end());
  return keys.back_element(stream) == 0 ? 0 : 1;
}
