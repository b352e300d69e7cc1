#include "jitalloc/allocator/inspection/endpoint.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <random>
#include <thread>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/config/background_thread.hpp"
#include "jitalloc/config/file_descriptor.hpp"
#include "jitalloc/config/log.hpp"

namespace jitalloc {
namespace {

std::atomic<bool> endpoint_is_open{false};
std::atomic<FileDescriptor*> listener{nullptr};  // never freed, since its thread never ends

FileDescriptor listen_afresh() {
  FileDescriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  const SocketAddress name(
      fmt::format("{}{}/{:x}", kEndpointPrefix, getpid(), std::random_device()()));
  check_call(bind(socket.number(), name.data(), name.length) == 0, "bind");
  check_call(listen(socket.number(), 64) == 0, "listen");
  return socket;
}

void answer_one(const FileDescriptor& socket, Dump (*take_dump)()) {
  const FileDescriptor client(accept4(socket.number(), nullptr, nullptr, SOCK_CLOEXEC), "accept");
  const uid_t user = peer_of(client.number()).uid;
  if (user != geteuid() && user != 0) return;
  const timeval patience{.tv_sec = 1};  // for a client that has stopped reading
  setsockopt(client.number(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  client.write(to_json(take_dump()));
  shutdown(client.number(), SHUT_RDWR);  // a child that was forked meanwhile has a copy
}

void answer_all(const FileDescriptor& socket, Dump (*take_dump)()) {
  while (socket.is_intact()) {
    try {
      answer_one(socket, take_dump);
    } catch (const std::exception& error) {
      log(LogLevel::info, error.what());
      std::this_thread::sleep_for(std::chrono::milliseconds(10));  // it may be out of descriptors
    }
  }
  endpoint_is_open = false;
}

}  // namespace

SocketAddress::SocketAddress(std::string_view abstract_name)
    : length(offsetof(sockaddr_un, sun_path) + 1 +
             abstract_name.copy(address.sun_path + 1, sizeof address.sun_path - 1)) {}

ucred peer_of(int socket) {
  ucred peer{};
  socklen_t length = sizeof peer;
  check_call(getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0, "SO_PEERCRED");
  return peer;
}

void open_endpoint(Dump (*take_dump)()) noexcept {
  if (endpoint_is_open.load() || endpoint_is_open.exchange(true)) return;
  best_effort("opening the socket for dumps", [take_dump] {
    auto* const socket = new FileDescriptor(listen_afresh());
    delete listener.exchange(socket);
    start_background_thread("jitalloc-dump", [=] { answer_all(*socket, take_dump); });
  });
}

void close_endpoint_after_fork() noexcept {
  if (FileDescriptor* const socket = listener) socket->close();
  endpoint_is_open = false;
}

}  // namespace jitalloc
