// Allocation by address, for the runtimes that take their allocator from Python.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include "jitalloc/adapters/python/bindings.hpp"

namespace jitalloc::python {
namespace {

using namespace nb::literals;

// It keeps the GIL for a hit, which takes less time than letting it go would.
struct Allocator {
  explicit Allocator(const std::string& name) : library(library_named(name)) {}

  [[nodiscard]] Address allocate(std::size_t bytes, int device, std::uintptr_t stream) const {
    Pool* const open = opened_pool(device);
    void* block = open != nullptr ? open->try_allocate(bytes, to_stream(stream), scope_for(library))
                                  : nullptr;
    if (block == nullptr) {
      const nb::gil_scoped_release released;
      block = pool(device).allocate(bytes, to_stream(stream), scope_for(library));
    }
    return reinterpret_cast<Address>(block);
  }

  LibraryId library;
};

void deallocate(Address block, int device, std::uintptr_t stream) {
  pool(device).deallocate(reinterpret_cast<void*>(block), 0, to_stream(stream));
}

// ONNX Runtime's CUDA provider takes bare functions, which are told neither device nor stream.
constexpr int kMostBareDevices = 16;

template <int Device>
void* allocate_bare(std::size_t bytes) {
  static const LibraryId library = library_named("ONNX Runtime");
  return pool(Device).allocate(bytes, any_stream(), scope_for(library));
}

template <int Device>
void deallocate_bare(void* block) {
  best_effort("freeing a tensor", [block] { pool(Device).deallocate(block, 0, any_stream()); });
}

template <int... Devices>
std::pair<Address, Address> bare_functions(int device,
                                           std::integer_sequence<int, Devices...> /*all*/) {
  if (device < 0 || device >= kMostBareDevices)
    throw InvalidArgument("ONNX Runtime can use the pools of devices 0 to 15");
  return {reinterpret_cast<Address>(std::array{allocate_bare<Devices>...}.at(device)),
          reinterpret_cast<Address>(std::array{deallocate_bare<Devices>...}.at(device))};
}

}  // namespace

void bind_allocators(nb::module_& module) {
  module.attr("ANY_STREAM") = kAnyStreamHandle;
  nb::class_<Allocator>(module, "Allocator", "Allocates by address, under a library's name.")
      .def(nb::init<const std::string&>(), "library"_a)
      .def("allocate", &Allocator::allocate, "bytes"_a, "device"_a = 0, "stream"_a = 0);
  module.def("deallocate", deallocate, "address"_a, "device"_a = 0, "stream"_a = kAnyStreamHandle);
  module.def(
      "bare_functions",
      [](int device) {
        return bare_functions(device, std::make_integer_sequence<int, kMostBareDevices>());
      },
      "device"_a);
}

}  // namespace jitalloc::python
