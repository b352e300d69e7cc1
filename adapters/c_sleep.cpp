#include "jitalloc/adapters/c_types.hpp"
#include "jitalloc/adapters/last_error.hpp"
#include "jitalloc/allocator/runtime.hpp"

using namespace jitalloc;

jitalloc_status jitalloc_make_sleepable(const char* tag) {
  return status_of([&] { make_sleepable(tag_named(&required(tag, "tag"))); });
}

jitalloc_status jitalloc_sleep(int device, const char* tag, jitalloc_contents contents,
                               size_t* released) {
  return status_of([&] {
    const std::size_t bytes =
        sleep(device, &required(tag, "tag"),
              contents == JITALLOC_DISCARD ? Contents::discard : Contents::keep);
    if (released != nullptr) *released = bytes;
  });
}

jitalloc_status jitalloc_wake(int device, const char* tag) {
  return status_of([&] { wake(device, &required(tag, "tag")); });
}
