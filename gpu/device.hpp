// The hardware as the pool needs it: addresses, pages, and the order of work on streams.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "jitalloc/gpu/driver_state.hpp"
#include "jitalloc/gpu/ordinals.hpp"
#include "jitalloc/gpu/stream.hpp"

namespace jitalloc {

using Address = std::uintptr_t;
using PageHandle = std::uint64_t;
using EventHandle = void*;

struct DeviceInfo {
  std::string name;
  int ordinal = 0;
  bool is_gpu = false;     // its calls go to the driver
  bool is_pinned = false;  // host memory, which the CPU writes without waiting for any stream
  std::size_t capacity = 0;
  std::size_t granule = 0;  // pages and their addresses are multiples of this
};

// Any thread may call, whatever its current context, and none breaks another thread's capture.
// A failure is thrown as DeviceFailure and changes nothing; a lack of memory is an empty result.
class Device {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] const DeviceInfo& info() const noexcept { return info_; }
  // False in a forked child and during exit, when no other member may be called.
  [[nodiscard]] bool reachable() const noexcept { return !(driver_is_closed() && info_.is_gpu); }

  // The same in every process, however that numbers its devices.
  virtual std::string physical_name() = 0;

  // Both are empty where the figure cannot be measured.
  virtual std::optional<std::size_t> free_bytes() = 0;
  virtual std::optional<std::size_t> bytes_held_by_process() = 0;

  virtual std::optional<Address> reserve_addresses(std::size_t bytes) = 0;
  virtual void free_addresses(Address start, std::size_t bytes) = 0;
  virtual std::optional<PageHandle> create_page(std::size_t bytes) = 0;
  virtual void release_page(PageHandle page) = 0;
  // As a descriptor that another process can import. An imported page is released like any other.
  virtual int export_page(PageHandle page) = 0;
  virtual PageHandle import_page(int descriptor) = 0;
  // A page may be mapped at a second address, but its contents need not show there.
  virtual void map(Address start, std::size_t bytes, PageHandle page) = 0;
  // Opens a mapping to this device and its peers. False when that needs memory there is not.
  virtual bool grant_access(Address start, std::size_t bytes) = 0;
  // Does not wait: work still queued on these addresses would fault.
  virtual void unmap(Address start, std::size_t bytes) = 0;
  // Affects later grants. The caller keeps it from running beside one.
  virtual void add_peer(int ordinal) = 0;

  // Queued on the stream. The host's side is pinned.
  virtual void copy_to_device(std::byte* to, std::span<const std::byte> from, Stream stream) = 0;
  virtual void copy_to_host(std::span<std::byte> to, const std::byte* from, Stream stream) = 0;

  virtual void zero(std::span<std::byte> memory, Stream stream) = 0;

  // It is in no order with the default streams.
  virtual Stream create_stream() = 0;
  virtual void destroy_stream(Stream stream) = 0;
  // The stream's id, or kCapturing or kUnusable.
  virtual StreamId identify(Stream stream) = 0;
  virtual EventHandle create_event(Stream for_stream) = 0;
  virtual void destroy_event(EventHandle event) noexcept = 0;
  virtual void record(EventHandle event, Stream stream) = 0;
  // Recording on `any_stream()` breaks captures under way. This finds those that can be found.
  virtual bool sees_a_capture() = 0;
  virtual bool has_passed(EventHandle event) = 0;
  virtual void wait_on_stream(EventHandle event, Stream stream) = 0;
  virtual void wait_on_host(EventHandle event) = 0;

  // These are for streams that `identify` found capturing.
  virtual CapturePoint capture_point(Stream stream) = 0;
  virtual bool comes_after(const CapturePoint& later, const CapturePoint& earlier) = 0;
  // Keeps `object` until the graph and all its copies are gone and their launches have ended.
  virtual void tie_to_graph(Stream stream, std::shared_ptr<void> object) = 0;

 protected:
  explicit Device(DeviceInfo info) : info_(std::move(info)) {}

 private:
  DeviceInfo info_;
};

}  // namespace jitalloc
