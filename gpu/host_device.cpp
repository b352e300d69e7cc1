#include "jitalloc/gpu/host_device.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/units.hpp"

namespace jitalloc {
namespace {

constexpr std::size_t kGranule = 2 * MiB;  // as on a GPU, so that a replay here predicts one there
// Private, or a forked data loader would write into its parent's tensors.
constexpr int kMapping = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

void* pointer_to(Address address) { return reinterpret_cast<void*>(address); }

void check(bool succeeded, const char* call) {
  if (succeeded) return;
  throw DeviceFailure(fmt::format("{} failed: {}", call, std::generic_category().message(errno)));
}

// The kernel supplies memory on first touch, so a page is no more than an accessible range.
class HostDevice final : public Device {
 public:
  HostDevice(DeviceInfo info, PageWatcher watcher)
      : Device(std::move(info)), watcher_(std::move(watcher)) {}

  std::string physical_name() override { return "host"; }

  std::optional<std::size_t> free_bytes() override { return std::nullopt; }
  std::optional<std::size_t> bytes_held_by_process() override { return std::nullopt; }

  std::optional<Address> reserve_addresses(std::size_t bytes) override {
    void* const mapping = mmap(nullptr, bytes + kGranule, PROT_NONE, kMapping, -1, 0);
    if (mapping == MAP_FAILED) return std::nullopt;
    const auto first = reinterpret_cast<Address>(mapping);
    const Address start = round_up(first, kGranule);
    if (start != first) munmap(mapping, start - first);
    munmap(pointer_to(start + bytes), first + kGranule - start);
    return start;
  }

  void free_addresses(Address start, std::size_t bytes) override {
    check(munmap(pointer_to(start), bytes) == 0, "munmap");
  }

  std::optional<PageHandle> create_page(std::size_t bytes) override {
    if (watcher_) watcher_(std::int64_t(bytes));
    return bytes;
  }
  void release_page(PageHandle bytes) override {
    if (watcher_) watcher_(-std::int64_t(bytes));
  }
  int export_page(PageHandle /*page*/) override { never_shares(); }
  PageHandle import_page(int /*descriptor*/) override { never_shares(); }
  void map(Address /*start*/, std::size_t /*bytes*/, PageHandle /*page*/) override {}

  bool grant_access(Address start, std::size_t bytes) override {
    const bool granted = mprotect(pointer_to(start), bytes, PROT_READ | PROT_WRITE) == 0;
    check(granted || errno == ENOMEM, "mprotect");
    madvise(pointer_to(start), bytes, MADV_HUGEPAGE);  // only advice, which a kernel may not take
    return granted;
  }

  void unmap(Address start, std::size_t bytes) override {
    check(mmap(pointer_to(start), bytes, PROT_NONE, kMapping | MAP_FIXED, -1, 0) != MAP_FAILED,
          "mmap");
  }

  void add_peer(int /*ordinal*/) override { throw InvalidArgument("host memory has no peers"); }

  void copy_to_device(std::byte* to, std::span<const std::byte> from, Stream /*stream*/) override {
    std::ranges::copy(from, to);
  }
  void copy_to_host(std::span<std::byte> to, const std::byte* from, Stream /*stream*/) override {
    std::copy_n(from, to.size(), to.begin());
  }

  void zero(std::span<std::byte> memory, Stream /*stream*/) override {
    std::ranges::fill(memory, std::byte{0});
  }

  Stream create_stream() override { return nullptr; }
  void destroy_stream(Stream /*stream*/) override {}
  StreamId identify(Stream stream) override {
    return handle_of(stream) < kFirstSpecialId ? handle_of(stream) : 0;
  }

  EventHandle create_event(Stream /*for_stream*/) override { return nullptr; }
  void destroy_event(EventHandle /*event*/) noexcept override {}
  void record(EventHandle /*event*/, Stream /*stream*/) override {}
  bool sees_a_capture() override { return false; }
  bool has_passed(EventHandle /*event*/) override { return true; }
  void wait_on_stream(EventHandle /*event*/, Stream /*stream*/) override {}
  void wait_on_host(EventHandle /*event*/) override {}

  CapturePoint capture_point(Stream /*stream*/) override { never_captures(); }
  bool comes_after(const CapturePoint& /*later*/, const CapturePoint& /*earlier*/) override {
    never_captures();
  }
  void tie_to_graph(Stream /*stream*/, std::shared_ptr<void> /*object*/) override {
    never_captures();
  }

 private:
  [[noreturn]] static void never_shares() { throw InvalidArgument("host memory cannot be shared"); }
  [[noreturn]] static void never_captures() { throw Corruption("a host stream never captures"); }

  PageWatcher watcher_;
};

}  // namespace

std::size_t installed_host_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

std::unique_ptr<Device> make_host_device(int ordinal, std::optional<std::size_t> capacity,
                                         PageWatcher watcher) {
  return std::make_unique<HostDevice>(
      DeviceInfo{.name = "host memory",
                 .ordinal = ordinal,
                 .is_gpu = false,
                 .capacity = capacity.value_or(installed_host_bytes()),
                 .granule = kGranule},
      std::move(watcher));
}

}  // namespace jitalloc
