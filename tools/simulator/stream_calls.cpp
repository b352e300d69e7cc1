// The driver's calls about streams and events, and those that queue work.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "jitalloc/tools/simulator/entry_points.hpp"

using namespace jitalloc::simulator;

namespace {

Stream& ordinary_stream(Machine& machine, CUstream handle) {
  Stream& stream = machine.stream(handle);
  Streams::forbid_capture(stream, "a capturing stream is not asked about or waited for");
  return stream;
}

const Event& ordinary_event(Machine& machine, CUevent handle) {
  const Event& event = machine.event(handle);
  Streams::forbid_capture(event, "a captured event is not asked about or waited for");
  return event;
}

// Queues work that visits the span's bytes, part by part, with each part's offset. A copy
// reaches the host's side only when it runs, as it would with pinned memory.
template <class Visit>
CUresult enqueue_access(const char* name, CUstream handle, Span span, const void* on_host,
                        Visit visit) {
  return call(name, Needs::context, [&](Machine& machine) {
    Stream& stream = machine.stream(handle);
    const Span host{reinterpret_cast<std::uint64_t>(on_host), on_host != nullptr ? span.bytes : 0};
    const auto run = [&memory = machine.memory, gpu = stream.gpu, span, host, visit] {
      if (memory.is_reserved(host.start)) std::ignore = memory.access(host, gpu);
      std::size_t offset = 0;
      for (const std::span<std::byte> part : memory.access(span, gpu)) {
        visit(part, offset);
        offset += part.size();
      }
      return true;
    };
    caller.last_work = machine.streams.enqueue(stream, {run, {span, host}});
  });
}

}  // namespace

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return call("cuStreamCreate", Needs::context, [&](Machine& machine) {
    *stream = machine.streams.create(caller.gpu, (flags & CU_STREAM_NON_BLOCKING) == 0);
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return call("cuStreamDestroy", Needs::context,
              [&](Machine& machine) { machine.streams.destroy(stream); });
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return call("cuStreamGetId", Needs::context,
              [&](Machine& machine) { *id = ordinary_stream(machine, stream).id; });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return call("cuStreamGetCtx", Needs::context, [&](Machine& machine) {
    *context = context_of(ordinary_stream(machine, stream).gpu);
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return call_and_wait("cuStreamSynchronize", [&](Machine& machine) {
    return machine.streams.frontier_of(ordinary_stream(machine, stream));
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return call("cuStreamWaitEvent", Needs::context, [&](Machine& machine) {
    machine.streams.wait(machine.stream(stream), machine.event(event));
  });
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return call("cuEventCreate", Needs::no_capture, [&](Machine& machine) {
    *event = machine.new_handle<CUevent>();
    machine.events[*event].gpu = caller.gpu;
  });
}

CUresult cuEventDestroy(CUevent event) {
  return call("cuEventDestroy", Needs::no_capture, [&](Machine& machine) {
    require(machine.events.erase(event) == 1, "an event is destroyed once",
            CUDA_ERROR_INVALID_HANDLE);
  });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call("cuEventRecord", Needs::context, [&](Machine& machine) {
    machine.streams.record(machine.event(event), machine.stream(stream));
  });
}

CUresult cuEventQuery(CUevent event) {
  bool passed = false;
  const CUresult result = call("cuEventQuery", Needs::no_capture, [&](Machine& machine) {
    passed = machine.queue.has_finished(ordinary_event(machine, event).work);
  });
  return result == CUDA_SUCCESS && !passed ? CUDA_ERROR_NOT_READY : result;
}

CUresult cuEventSynchronize(CUevent event) {
  return call_and_wait("cuEventSynchronize",
                       [&](Machine& machine) { return ordinary_event(machine, event).work; });
}

// Only for a word in pinned host memory, which makes it a gate that the host opens.
CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr word, cuuint32_t value, unsigned flags) {
  return call("cuStreamWaitValue32", Needs::context, [&](Machine& machine) {
    require(flags == CU_STREAM_WAIT_VALUE_GEQ, "a gate waits for at least a value");
    const auto is_open = [=] {
      return std::atomic_ref(*reinterpret_cast<cuuint32_t*>(word)).load() >= value;
    };
    caller.last_work = machine.streams.enqueue(machine.stream(stream), {is_open, {}});
  });
}

CUresult cuMemsetD8Async(CUdeviceptr start, unsigned char value, std::size_t bytes,
                         CUstream stream) {
  return enqueue_access("cuMemsetD8Async", stream, {start, bytes}, nullptr,
                        [=](std::span<std::byte> part, std::size_t) {
                          std::memset(part.data(), value, part.size());
                        });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return enqueue_access("cuMemcpyDtoHAsync", stream, {from, bytes}, to,
                        [=](std::span<std::byte> part, std::size_t offset) {
                          std::memcpy(static_cast<std::byte*>(to) + offset, part.data(),
                                      part.size());
                        });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return enqueue_access("cuMemcpyHtoDAsync", stream, {to, bytes}, from,
                        [=](std::span<std::byte> part, std::size_t offset) {
                          std::memcpy(part.data(), static_cast<const std::byte*>(from) + offset,
                                      part.size());
                        });
}
