#include "jitalloc/gpu/driver_library.hpp"

#include <dlfcn.h>

#include <string>

#include "jitalloc/config/error.hpp"

namespace jitalloc {

void* open_driver_library() {
  const std::string name = "libcuda.so.1";
  if (void* const library = dlopen(name.c_str(), RTLD_NOW | RTLD_NODELETE)) return library;
  // The loader names the file that it failed on: the bare name if it found none, and otherwise
  // a full path or a dependency.
  const std::string why = dlerror();  // NOLINT(concurrency-mt-unsafe): per thread in glibc
  if (why.starts_with(name + ":")) return nullptr;
  throw DeviceFailure("the CUDA driver is installed but does not load: " + why);
}

bool driver_is_installed() try {
  return open_driver_library() != nullptr;
} catch (const DeviceFailure&) {
  return true;
}

}  // namespace jitalloc
