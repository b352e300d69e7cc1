// NumPy's array data, from a pool in host memory.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "jitalloc/adapters/python/bindings.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_22_API_VERSION
#define NPY_TARGET_VERSION NPY_1_22_API_VERSION
#include <numpy/arrayobject.h>

namespace jitalloc::python {
namespace {

Pool* array_pool = nullptr;
LibraryId numpy_library = kApplication;
const PyDataMemAllocator* numpys_own = nullptr;  // has the arrays from before

// NumPy raises MemoryError with words of its own, so ours go to the log.
void* allocate_array(void* /*context*/, std::size_t bytes) try {
  return array_pool->allocate(bytes, nullptr, scope_for(numpy_library));
} catch (const std::exception& error) {
  log(LogLevel::warning, error.what());
  return nullptr;
}

// Like calloc, it leaves a large array to be zeroed by the kernel, if and when it is touched.
void* allocate_zeroed(void* context, std::size_t count, std::size_t element_bytes) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, element_bytes, &bytes)) return nullptr;
  auto* const block = static_cast<std::byte*>(allocate_array(context, bytes));
  if (block == nullptr) return nullptr;
  if (bytes < 32 * MiB) return std::memset(block, 0, bytes);
  const auto start = reinterpret_cast<Address>(block);
  const std::size_t head = round_up(start, getpagesize()) - start;
  const std::size_t middle = round_down(bytes - head, getpagesize());
  const std::size_t dropped = madvise(block + head, middle, MADV_DONTNEED) == 0 ? middle : 0;
  std::memset(block + head + dropped, 0, bytes - head - dropped);
  return std::memset(block, 0, head);
}

void free_array(void* /*context*/, void* block, std::size_t bytes) {
  if (!array_pool->contains(block)) return numpys_own->free(numpys_own->ctx, block, bytes);
  best_effort("freeing an array", [block] { array_pool->deallocate(block, 0, nullptr); });
}

void* resize_array(void* context, void* block, std::size_t bytes) try {
  if (block == nullptr) return allocate_array(context, bytes);
  if (!array_pool->contains(block)) return numpys_own->realloc(numpys_own->ctx, block, bytes);
  const std::size_t old_bytes = array_pool->find(block).bytes;
  // Readers of text and iterators grow an array a little at a time, and count on that being cheap.
  if (bytes <= old_bytes && bytes >= old_bytes - old_bytes / 4) return block;
  const bool grows_slightly = bytes > old_bytes && bytes < old_bytes + old_bytes / 8;
  void* const moved = allocate_array(context, grows_slightly ? old_bytes + old_bytes / 8 : bytes);
  if (moved == nullptr) return nullptr;
  std::memcpy(moved, block, std::min(bytes, old_bytes));
  free_array(context, block, old_bytes);
  return moved;
} catch (const std::exception& error) {
  log_failure("resizing an array", error);
  return nullptr;
}

// A handler that is set holds for one thread only. The default one holds for all, so it is the
// default's capsule that is pointed here.
void install_numpy() {
  static PyDataMem_Handler handler{
      "jitalloc", 1, {nullptr, allocate_array, allocate_zeroed, resize_array, free_array}};
  if (numpys_own != nullptr) return;
  if (_import_array() != 0) throw nb::python_error();
  numpy_library = library_named("NumPy");
  array_pool = &pool(device_for_cpu());
  array_pool->promise_stream(nullptr);
  const auto* const old = static_cast<PyDataMem_Handler*>(
      PyCapsule_GetPointer(PyDataMem_DefaultHandler, "mem_handler"));
  if (old == nullptr) throw nb::python_error();
  numpys_own = &old->allocator;
  PyCapsule_SetPointer(PyDataMem_DefaultHandler, &handler);
}

}  // namespace

void bind_numpy(nb::module_& module) { module.def("install_numpy", install_numpy); }

}  // namespace jitalloc::python
