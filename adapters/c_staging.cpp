// The C interface's copies.
#include "jitalloc/adapters/c_types.hpp"
#include "jitalloc/adapters/last_error.hpp"
#include "jitalloc/allocator/runtime.hpp"
#include "jitalloc/buffers/strided_copy.hpp"

using namespace jitalloc;

static_assert(JITALLOC_PINNED(3) == pinned_for(3));
static_assert(JITALLOC_OPAQUE == static_cast<int>(ElementKind::opaque) &&
              JITALLOC_BOOL == static_cast<int>(ElementKind::boolean));

jitalloc_status jitalloc_copy(const jitalloc_view* to, const jitalloc_view* from) {
  return status_of([&] { strided_copy(to_view(to, "to"), to_view(from, "from")); });
}

jitalloc_status jitalloc_upload(void* to, size_t bytes, const jitalloc_view* from, int device,
                                CUstream stream) {
  return status_of([&] {
    stager(device).upload({static_cast<std::byte*>(to), bytes}, to_view(from, "from"), stream);
  });
}

jitalloc_status jitalloc_download(const jitalloc_view* to, const void* from, size_t bytes,
                                  int device, CUstream stream) {
  return status_of([&] {
    stager(device).download(to_view(to, "to"), {static_cast<const std::byte*>(from), bytes},
                            stream);
  });
}
