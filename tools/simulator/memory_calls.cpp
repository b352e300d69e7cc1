// The driver's calls about memory.
#include <cstdlib>

#include "jitalloc/tools/simulator/entry_points.hpp"

using namespace jitalloc::simulator;

namespace {

int place_of(const Machine& machine, CUmemLocation location) {
  constexpr int kOnNode = 3;  // headers before CUDA 12.2 lack its name
  if (location.type == kOnNode && location.id == 0) return kHost;
  require(location.type == CU_MEM_LOCATION_TYPE_DEVICE,
          "a location is a GPU or the host's one node");
  machine.check_gpu(location.id);
  return location.id;
}

void unmap(Machine& machine, Span span) {
  if (machine.queue.touches(span)) {
    throw Refusal{CUDA_ERROR_ILLEGAL_ADDRESS, "nothing is unmapped under queued work", true};
  }
  machine.memory.unmap(span);
}

}  // namespace

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  return call("cuMemGetInfo", Needs::no_capture, [&](Machine& machine) {
    *total = machine.hardware.capacity;
    *free = *total - machine.memory.usage(caller.gpu).bytes;
  });
}

CUresult cuMemGetAllocationGranularity(std::size_t* bytes,
                                       const CUmemAllocationProp* /*properties*/,
                                       CUmemAllocationGranularity_flags /*flags*/) {
  return call("cuMemGetAllocationGranularity", Needs::init,
              [&](Machine&) { *bytes = kGranularity; });
}

CUresult cuMemAddressReserve(CUdeviceptr* start, std::size_t bytes, std::size_t alignment,
                             CUdeviceptr /*hint*/, unsigned long long /*flags*/) {
  return call("cuMemAddressReserve", Needs::no_capture, [&](Machine& machine) {
    require((alignment & (alignment - 1)) == 0 && alignment <= kGranularity,
            "the alignment is a small power of two");
    *start = machine.memory.reserve(bytes);
  });
}

CUresult cuMemAddressFree(CUdeviceptr start, std::size_t bytes) {
  return call("cuMemAddressFree", Needs::no_capture, [&](Machine& machine) {
    machine.memory.unreserve({start, bytes});
  });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t bytes,
                     const CUmemAllocationProp* properties, unsigned long long /*flags*/) {
  return call("cuMemCreate", Needs::no_capture, [&](Machine& machine) {
    require(properties->type == CU_MEM_ALLOCATION_TYPE_PINNED &&
                properties->allocFlags.gpuDirectRDMACapable == 0,
            "a page asks only for what the GPU supports");
    *handle = machine.memory.create(place_of(machine, properties->location), bytes);
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return call("cuMemRelease", Needs::no_capture,
              [&](Machine& machine) { machine.memory.release(handle); });
}

CUresult cuMemExportToShareableHandle(void* descriptor, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type,
                                      unsigned long long /*flags*/) {
  return call("cuMemExportToShareableHandle", Needs::no_capture, [&](Machine& machine) {
    require(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, "a page is exported as a descriptor");
    *static_cast<int*>(descriptor) = machine.memory.export_page(handle);
  });
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle, void* descriptor,
                                        CUmemAllocationHandleType /*type*/) {
  return call("cuMemImportFromShareableHandle", Needs::no_capture, [&](Machine& machine) {
    *handle =
        machine.memory.import_page(static_cast<int>(reinterpret_cast<std::intptr_t>(descriptor)));
  });
}

CUresult cuMemMap(CUdeviceptr start, std::size_t bytes, std::size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long /*flags*/) {
  return call("cuMemMap", Needs::no_capture, [&](Machine& machine) {
    require(offset == 0, "a page is mapped from its start", CUDA_ERROR_NOT_SUPPORTED);
    machine.memory.map({start, bytes}, handle);
  });
}

CUresult cuMemSetAccess(CUdeviceptr start, std::size_t bytes, const CUmemAccessDesc* access,
                        std::size_t count) {
  return call("cuMemSetAccess", Needs::no_capture, [&](Machine& machine) {
    for (const CUmemAccessDesc& grant : std::span(access, count)) {
      require(grant.flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
              "access is for reading and writing");
      machine.memory.grant({start, bytes}, place_of(machine, grant.location));
    }
  });
}

CUresult cuMemUnmap(CUdeviceptr start, std::size_t bytes) {
  return call("cuMemUnmap", Needs::no_capture, [&](Machine& machine) {
    unmap(machine, {start, bytes});
  });
}

CUresult cuMemAlloc(CUdeviceptr* start, std::size_t bytes) {
  return call("cuMemAlloc", Needs::no_capture, [&](Machine& machine) {
    const std::size_t rounded = (bytes + kGranularity - 1) / kGranularity * kGranularity;
    const std::uint64_t handle = machine.memory.create(caller.gpu, rounded);
    *start = machine.memory.reserve(rounded);
    machine.memory.map({*start, rounded}, handle);
    machine.memory.grant({*start, rounded}, caller.gpu);
    machine.memory.release(handle);
  });
}

CUresult cuMemFree(CUdeviceptr start) {
  return call("cuMemFree", Needs::no_capture, [&](Machine& machine) {
    const Span span{start, machine.memory.reserved_at(start)};
    unmap(machine, span);
    machine.memory.unreserve(span);
  });
}

CUresult cuMemHostAlloc(void** start, std::size_t bytes, unsigned /*flags*/) {
  return call("cuMemHostAlloc", Needs::no_capture, [&](Machine&) {
    *start = std::malloc(bytes);
    if (*start == nullptr) throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
  });
}

CUresult cuMemFreeHost(void* start) {
  std::free(start);  // even after a fault, so that a leak checker sees only real leaks
  return call("cuMemFreeHost", Needs::no_capture, [](Machine&) {});
}
