#include "jitalloc/allocator/sharing.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <mutex>
#include <sstream>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/endpoint.hpp"
#include "jitalloc/allocator/process.hpp"
#include "jitalloc/allocator/runtime.hpp"
#include "jitalloc/gpu/event.hpp"

namespace jitalloc {
namespace {

constexpr std::string_view kHandlePrefix = "jitalloc-block-1 ";

// The borrower sends this, and is sent each page in turn: its size, with its descriptor.
struct PageRequest {
  std::int64_t device;
  SharedBlock block;
};

// Carries one number and one descriptor.
struct Parcel {
  Parcel() = default;
  Parcel(const Parcel&) = delete;
  Parcel& operator=(const Parcel&) = delete;

  std::uint64_t number = 0;
  iovec data{&number, sizeof number};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{nullptr, 0, &data, 1, control.data(), control.size(), 0};
};

void send_page(const FileDescriptor& client, const ExportedPage& page) {
  Parcel parcel;
  parcel.number = page.bytes;
  cmsghdr* const header = CMSG_FIRSTHDR(&parcel.message);
  *header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  const int descriptor = page.descriptor.number();
  std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  check_call(sendmsg(client.number(), &parcel.message, MSG_NOSIGNAL) > 0, "sending a page");
}

ExportedPage receive_page(const FileDescriptor& owner) {
  Parcel parcel;
  const ssize_t bytes =
      TEMP_FAILURE_RETRY(recvmsg(owner.number(), &parcel.message, MSG_CMSG_CLOEXEC | MSG_WAITALL));
  check_call(bytes >= 0, "receiving a page");
  const cmsghdr* const header = bytes != 0 ? CMSG_FIRSTHDR(&parcel.message) : nullptr;
  if (header == nullptr)
    throw InvalidArgument("the shared block has been freed, or is another user's");
  int descriptor = -1;
  std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
  return {parcel.number, {descriptor, "receiving a page"}};
}

void hand_out_pages(const FileDescriptor& client) {
  PageRequest request{};
  check_call(recv(client.number(), &request, sizeof request, MSG_WAITALL) == sizeof request,
             "reading a request for pages");
  Pool* const owner = opened_pool(static_cast<int>(request.device));
  for (std::size_t sent = 0; owner != nullptr && sent < request.block.page_bytes;) {
    const ExportedPage page = owner->export_page(request.block, sent);
    send_page(client, page);
    sent += page.bytes;
  }
}

// Another process's pages, at addresses of this one.
class Borrowing {
 public:
  Borrowing(Device& device, std::size_t bytes) : device_(device), bytes_(bytes) {
    const auto start = device.reserve_addresses(bytes);
    if (!start) throw DeviceFailure("there are no addresses left for a shared block");
    start_ = *start;
  }
  Borrowing(const Borrowing&) = delete;
  Borrowing& operator=(const Borrowing&) = delete;
  ~Borrowing() {
    if (device_.reachable()) best_effort("closing a shared block", [this] { give_back(); });
  }

  void add(const ExportedPage& exported) {
    const PageHandle page = device_.import_page(exported.descriptor.number());
    const auto release = [&](void*) {
      best_effort("releasing a page", [&] { device_.release_page(page); });
    };
    const std::unique_ptr<void, decltype(release)> mapping_keeps_it(this, release);
    device_.map(start_ + mapped_, exported.bytes, page);
    mapped_ += exported.bytes;
  }

  [[nodiscard]] bool is_whole() const { return mapped_ >= bytes_; }

  std::byte* open() {
    if (!device_.grant_access(start_, bytes_))
      throw Error(ErrorCode::out_of_memory, "the driver has no memory to map a shared block");
    return reinterpret_cast<std::byte*>(start_);
  }

 private:
  void give_back() {
    wait_for_stream(device_, any_stream());
    if (mapped_ != 0) device_.unmap(start_, mapped_);
    device_.free_addresses(start_, bytes_);
  }

  Device& device_;
  std::size_t bytes_;
  Address start_ = 0;
  std::size_t mapped_ = 0;
};

}  // namespace

std::string share_block(int device, void* pointer) {
  const SharedBlock block = pool(device).share(pointer);
  const std::lock_guard lock(runtime_mutex());
  page_endpoint.open(hand_out_pages);
  const std::string name = page_endpoint.name();
  if (name.empty()) throw DeviceFailure("the socket for shared blocks could not be opened");
  return fmt::format("{}{} {} {} {} {} {}", kHandlePrefix, name, device, block.address,
                     block.ticket, block.offset, block.page_bytes);
}

bool is_share_handle(std::string_view text) { return text.starts_with(kHandlePrefix); }

std::shared_ptr<void> open_shared_block(int device, std::string_view handle) try {
  std::istringstream words(
      std::string(is_share_handle(handle) ? handle.substr(kHandlePrefix.size()) : ""));
  std::string name;
  PageRequest request{};
  SharedBlock& block = request.block;
  words >> name >> request.device >> block.address >> block.ticket >> block.offset >>
      block.page_bytes;
  if (!words || !name.starts_with(page_endpoint.prefix) || block.offset >= block.page_bytes ||
      block.page_bytes > kLargestSize)
    throw InvalidArgument("that is not the handle of a shared block");

  const FileDescriptor owner = connect_to(name, std::chrono::seconds(30));
  if (const uid_t user = peer_of(owner).uid; user != geteuid() && geteuid() != 0)
    throw InvalidArgument("the shared block is another user's");
  check_call(send(owner.number(), &request, sizeof request, MSG_NOSIGNAL) == sizeof request,
             "send");
  const auto borrowing = std::make_shared<Borrowing>(pool(device).hardware(), block.page_bytes);
  while (!borrowing->is_whole()) borrowing->add(receive_page(owner));
  return {borrowing, borrowing->open() + block.offset};
} catch (const std::system_error& error) {
  throw InvalidArgument(fmt::format(
      "the owner of the shared block has ended, or does not answer ({})", error.what()));
}

}  // namespace jitalloc
