#include "jitalloc/gpu/cuda_device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "jitalloc/config/error.hpp"
#include "jitalloc/gpu/cuda_driver.hpp"
#include "jitalloc/gpu/cuda_graph.hpp"
#include "jitalloc/gpu/cuda_pages.hpp"
#include "jitalloc/gpu/nvml.hpp"

namespace jitalloc {
namespace {

int count_devices(const std::optional<CudaDriver>& driver) {
  int count = 0;
  if (driver) driver->check(driver->device_count(&count), "cuDeviceGetCount");
  return count;
}

CUdevice find_gpu(const CudaDriver& driver, int ordinal) {
  if (const int count = count_devices(driver); ordinal < 0 || ordinal >= count) {
    throw InvalidArgument(fmt::format("there is no GPU {}; this process sees {}", ordinal, count));
  }
  CUdevice gpu = 0;
  driver.check(driver.device_get(&gpu, ordinal), "cuDeviceGet");
  return gpu;
}

CUevent to_event(EventHandle event) { return static_cast<CUevent>(event); }

// Such a stream names its own context, so the usual call switches nothing. The default streams
// belong to whichever context is current.
bool is_created(Stream stream) {
  return handle_of(stream) > kPerThreadStreamHandle && stream != any_stream();
}

class CudaDevice final : public Device {
 public:
  CudaDevice(const CudaDriver& driver, CUdevice gpu, PageKind pages)
      : Device(pages.info), driver_(driver), gpu_(gpu), pages_(std::move(pages)) {
    driver_.check(driver_.context_retain(&context_, gpu_), "cuDevicePrimaryCtxRetain");
  }

  ~CudaDevice() override {
    if (reachable()) driver_.context_release(gpu_);
  }

  // Each MIG instance has its own.
  std::string physical_name() override {
    CUuuid id{};
    driver_.check(driver_.device_uuid(&id, gpu_), "cuDeviceGetUuid");
    return fmt::format("GPU-{:02x}", fmt::join(std::as_bytes(std::span(id.bytes)), ""));
  }

  std::optional<std::size_t> free_bytes() override {
    if (info().is_pinned) return std::nullopt;
    const DriverScope scope = enter();
    std::size_t free = 0;
    std::size_t total = 0;
    driver_.check(driver_.memory_info(&free, &total), "cuMemGetInfo");
    return free;
  }

  std::optional<std::size_t> bytes_held_by_process() override {
    if (!meter_) {
      std::array<char, 32> bus_id{};
      driver_.check(driver_.device_bus_id(bus_id.data(), bus_id.size(), gpu_),
                    "cuDeviceGetPCIBusId");
      meter_.emplace(bus_id.data());
    }
    return meter_->bytes_held();
  }

  std::optional<Address> reserve_addresses(std::size_t bytes) override {
    const DriverScope scope = enter();
    CUdeviceptr start = 0;
    const CUresult result = driver_.address_reserve(&start, bytes, info().granule, 0, 0);
    return driver_.fits(result, "cuMemAddressReserve") ? std::optional<Address>(start)
                                                       : std::nullopt;
  }

  void free_addresses(Address start, std::size_t bytes) override {
    const DriverScope scope = enter();
    driver_.check(driver_.address_free(start, bytes), "cuMemAddressFree");
  }

  std::optional<PageHandle> create_page(std::size_t bytes) override {
    const DriverScope scope = enter();
    CUmemGenericAllocationHandle page = 0;
    const CUresult result = driver_.memory_create(&page, bytes, &pages_.properties, 0);
    return driver_.fits(result, "cuMemCreate") ? std::optional<PageHandle>(page) : std::nullopt;
  }

  void release_page(PageHandle page) override {
    const DriverScope scope = enter();
    driver_.check(driver_.memory_release(page), "cuMemRelease");
  }

  int export_page(PageHandle page) override {
    const DriverScope scope = enter();
    int descriptor = -1;
    driver_.check(
        driver_.export_page(&descriptor, page, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0),
        "cuMemExportToShareableHandle");
    return descriptor;
  }

  PageHandle import_page(int descriptor) override {
    const DriverScope scope = enter();
    CUmemGenericAllocationHandle page = 0;
    driver_.check(driver_.import_page(&page, reinterpret_cast<void*>(descriptor),
                                      CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR),
                  "cuMemImportFromShareableHandle");
    return page;
  }

  void map(Address start, std::size_t bytes, PageHandle page) override {
    const DriverScope scope = enter();
    driver_.check(driver_.map(start, bytes, 0, page, 0), "cuMemMap");
  }

  bool grant_access(Address start, std::size_t bytes) override {
    const DriverScope scope = enter();
    return driver_.fits(
        driver_.set_access(start, bytes, pages_.access.data(), pages_.access.size()),
        "cuMemSetAccess");
  }

  void unmap(Address start, std::size_t bytes) override {
    const DriverScope scope = enter();
    driver_.check(driver_.unmap(start, bytes), "cuMemUnmap");
  }

  void add_peer(int ordinal) override {
    const CUdevice peer = find_gpu(driver_, ordinal);
    const auto is_peer = [&](const CUmemAccessDesc& known) {
      return known.location.type == CU_MEM_LOCATION_TYPE_DEVICE && known.location.id == peer;
    };
    if (std::ranges::any_of(pages_.access, is_peer)) return;
    int possible = 1;
    if (!info().is_pinned)
      driver_.check(driver_.can_access_peer(&possible, peer, gpu_), "cuDeviceCanAccessPeer");
    if (possible == 0) {
      throw InvalidArgument(fmt::format("GPU {} cannot reach the memory of GPU {}", ordinal, gpu_));
    }
    pages_.allow({CU_MEM_LOCATION_TYPE_DEVICE, peer});
  }

  void copy_to_device(std::byte* to, std::span<const std::byte> from, Stream stream) override {
    driver_.check(in_context(driver_.copy_to_device, reinterpret_cast<CUdeviceptr>(to), from.data(),
                             from.size(), stream),
                  "cuMemcpyHtoDAsync");
  }

  void copy_to_host(std::span<std::byte> to, const std::byte* from, Stream stream) override {
    driver_.check(in_context(driver_.copy_to_host, to.data(), reinterpret_cast<CUdeviceptr>(from),
                             to.size(), stream),
                  "cuMemcpyDtoHAsync");
  }

  void zero(std::span<std::byte> memory, Stream stream) override {
    driver_.check(in_context(driver_.fill, reinterpret_cast<CUdeviceptr>(memory.data()), 0,
                             memory.size(), stream),
                  "cuMemsetD8Async");
  }

  Stream create_stream() override {
    const DriverScope scope = enter();
    Stream stream = nullptr;
    driver_.check(driver_.stream_create(&stream, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
    return stream;
  }

  void destroy_stream(Stream stream) override {
    const DriverScope scope = enter();
    driver_.check(driver_.stream_destroy(stream), "cuStreamDestroy");
  }

  StreamId identify(Stream stream) override {
    CUstreamCaptureStatus status;
    unsigned long long id;
    if (is_created(stream) && driver_.is_capturing(stream, &status) == CUDA_SUCCESS &&
        status == CU_STREAM_CAPTURE_STATUS_NONE && driver_.stream_id(stream, &id) == CUDA_SUCCESS)
        [[likely]] {
      return id;
    }
    return identify_slow(stream);
  }

  // An event can be recorded only on streams of its own context, and a peer's stream has another.
  EventHandle create_event(Stream for_stream) override {
    CUcontext context = context_;
    if (is_created(for_stream)) {
      driver_.check(in_context(driver_.stream_context, for_stream, &context), "cuStreamGetCtx");
    }
    const DriverScope scope(driver_, context);
    CUevent event = nullptr;
    driver_.check(driver_.event_create(&event, CU_EVENT_DISABLE_TIMING), "cuEventCreate");
    return event;
  }

  // Never without the scope, since losing an event is better than breaking a capture.
  void destroy_event(EventHandle event) noexcept override {
    for (int attempt = 0; attempt < 2; ++attempt) {
      try {
        const DriverScope scope = enter();
        driver_.event_destroy(to_event(event));
        return;
      } catch (const std::exception&) {
        continue;
      }
    }
  }

  void record(EventHandle event, Stream stream) override {
    if (!is_created(stream) || driver_.event_record(to_event(event), stream) != CUDA_SUCCESS)
        [[unlikely]] {
      record_slow(to_event(event), stream);
    }
  }

  bool sees_a_capture() override { return identify(CU_STREAM_LEGACY) == kUnusable; }

  bool has_passed(EventHandle event) override {
    const DriverScope scope = enter();
    const CUresult result = driver_.event_query(to_event(event));
    if (result == CUDA_ERROR_NOT_READY) return false;
    driver_.check(result, "cuEventQuery");
    return true;
  }

  void wait_on_stream(EventHandle event, Stream stream) override {
    const DriverScope scope = enter();
    driver_.check(driver_.stream_wait(stream, to_event(event), 0), "cuStreamWaitEvent");
  }

  void wait_on_host(EventHandle event) override {
    const DriverScope scope = enter();
    driver_.check(driver_.event_synchronize(to_event(event)), "cuEventSynchronize");
  }

  CapturePoint capture_point(Stream stream) override {
    const DriverScope scope = enter();
    return cuda_graph::capture_point(driver_, stream);
  }

  bool comes_after(const CapturePoint& later, const CapturePoint& earlier) override {
    const DriverScope scope = enter();
    return cuda_graph::comes_after(driver_, later, earlier);
  }

  void tie_to_graph(Stream stream, std::shared_ptr<void> object) override {
    const DriverScope scope = enter();
    cuda_graph::tie(driver_, stream, std::move(object));
  }

 private:
  [[nodiscard]] DriverScope enter() const { return {driver_, context_}; }

  [[gnu::noinline]] StreamId identify_slow(Stream stream) const {
    if (stream == any_stream()) return kUnusable;
    const ContextScope scope(driver_, context_);
    CUstreamCaptureStatus status{};
    const CUresult result = driver_.is_capturing(stream, &status);
    if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return kUnusable;
    driver_.check(result, "cuStreamIsCapturing");
    if (status != CU_STREAM_CAPTURE_STATUS_NONE)
      return status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? kCapturing : kUnusable;
    if (handle_of(stream) <= kLegacyStreamHandle) return kLegacyStreamId;
    unsigned long long number = 0;
    driver_.check(driver_.stream_id(stream, &number), "cuStreamGetId");
    return number;
  }

  template <class Call, class... Arguments>
  [[gnu::noinline]] CUresult in_context(Call call, Arguments... arguments) const {
    const ContextScope scope(driver_, context_);
    return call(arguments...);
  }

  [[gnu::noinline]] void record_slow(CUevent event, Stream stream) const {
    if (stream != any_stream())
      return driver_.check(in_context(driver_.event_record, event, stream), "cuEventRecord");
    const DriverScope scope = enter();
    if (driver_.context_record != nullptr) {
      return driver_.check(driver_.context_record(context_, event), "cuCtxRecordEvent");
    }
    // An event that was never recorded counts as passed, which is true after this.
    driver_.check(driver_.context_synchronize(), "cuCtxSynchronize");
  }

  CudaDriver driver_;
  CUdevice gpu_;
  CUcontext context_ = nullptr;
  PageKind pages_;
  std::optional<ProcessMeter> meter_;
};

}  // namespace

int count_cuda_devices() { return count_devices(CudaDriver::open()); }

std::unique_ptr<Device> make_cuda_device(int ordinal) {
  const std::optional<CudaDriver> driver = CudaDriver::open();
  if (!driver) throw DeviceFailure("there is no CUDA driver, or it sees no GPU");
  const CUdevice gpu = find_gpu(*driver, is_pinned(ordinal) ? device_of_pinned(ordinal) : ordinal);
  return std::make_unique<CudaDevice>(
      *driver, gpu, (is_pinned(ordinal) ? PageKind::pinned_near : PageKind::on_gpu)(*driver, gpu));
}

}  // namespace jitalloc
