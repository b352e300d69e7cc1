// Streams as jitalloc sees them, with no need for a CUDA header.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

struct CUstream_st;

namespace jitalloc {

// The same type as CUstream and cudaStream_t. Null is the legacy default stream.
using Stream = CUstream_st*;

inline constexpr std::uintptr_t kLegacyStreamHandle = 1;
inline constexpr std::uintptr_t kPerThreadStreamHandle = 2;
inline constexpr std::uintptr_t kAnyStreamHandle = ~std::uintptr_t{0};

inline std::uintptr_t handle_of(Stream stream) { return reinterpret_cast<std::uintptr_t>(stream); }

// For a caller that cannot name its stream: it stands for every stream of the device.
inline Stream any_stream() { return reinterpret_cast<Stream>(kAnyStreamHandle); }

// Unlike a handle, an id is never reused and means the same stream in every thread.
using StreamId = std::uint64_t;

// Ids from here up name no stream of the driver's.
inline constexpr StreamId kFirstSpecialId = StreamId{1} << 62;
inline constexpr StreamId kLegacyStreamId = kFirstSpecialId - 1;
// The stream is being captured into a graph, and asking for its id would break the capture.
inline constexpr StreamId kCapturing = kFirstSpecialId;
// Nothing can be recorded on it now: it is `any_stream()`, its capture has failed, or it is the
// legacy stream while a blocking stream captures.
inline constexpr StreamId kUnusable = kFirstSpecialId + 1;

// Where a capturing stream stands in its graph.
struct CapturePoint {
  std::uint64_t capture = 0;
  // The nodes that its next node will depend on. Unknown when an edge is only a partial order.
  std::optional<std::vector<void*>> nodes;
};

}  // namespace jitalloc
