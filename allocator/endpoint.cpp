#include "jitalloc/allocator/endpoint.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <random>
#include <thread>

#include "jitalloc/config/background_thread.hpp"
#include "jitalloc/config/log.hpp"

namespace jitalloc {
namespace {

struct SocketAddress {
  explicit SocketAddress(std::string_view abstract_name)
      : length(offsetof(sockaddr_un, sun_path) + 1 +
               abstract_name.copy(address.sun_path + 1, sizeof address.sun_path - 1)) {}
  [[nodiscard]] const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{AF_UNIX, {}};
  socklen_t length;
};

FileDescriptor new_socket() { return {socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"}; }

void set_patience(const FileDescriptor& socket, std::chrono::milliseconds patience) {
  const timeval time{patience.count() / 1000, patience.count() % 1000 * 1000};
  for (const int direction : {SO_SNDTIMEO, SO_RCVTIMEO})
    check_call(setsockopt(socket.number(), SOL_SOCKET, direction, &time, sizeof time) == 0,
               "setsockopt");
}

}  // namespace

constinit Endpoint dump_endpoint("jitalloc/", "jitalloc-dump");
constinit Endpoint page_endpoint("jitalloc-pages/", "jitalloc-share");

struct Endpoint::Listener {
  void answer_one() const {
    const FileDescriptor client(accept4(socket.number(), nullptr, nullptr, SOCK_CLOEXEC), "accept");
    if (const uid_t user = peer_of(client).uid; user != geteuid() && user != 0) return;
    set_patience(client, std::chrono::seconds(2));
    answer(client);
    shutdown(client.number(), SHUT_RDWR);  // a child that was forked meanwhile has a copy
  }

  void answer_all() const {
    while (socket.is_intact()) {
      try {
        answer_one();
      } catch (const std::exception& error) {
        log(LogLevel::info, error.what());
        std::this_thread::sleep_for(std::chrono::milliseconds(10));  // it may be out of descriptors
      }
    }
  }

  std::string name;
  FileDescriptor socket;
  Answer answer;
};

void Endpoint::open(Answer answer) {
  if (is_open_.exchange(true)) return;
  std::unique_ptr<Listener> fresh(
      new Listener{fmt::format("{}{}/{:x}", prefix, getpid(), std::random_device()()), new_socket(),
                   std::move(answer)});
  const SocketAddress address(fresh->name);
  check_call(bind(fresh->socket.number(), address.data(), address.length) == 0, "bind");
  check_call(listen(fresh->socket.number(), 64) == 0, "listen");
  start_background_thread(thread_name_, [this, listener = fresh.get()] {
    listener->answer_all();
    is_open_ = false;
  });
  delete listener_.exchange(fresh.release());  // an old one's thread has ended, or is the parent's
}

std::string Endpoint::name() const {
  const Listener* const listener = listener_;
  return listener != nullptr && listener->socket.is_intact() ? listener->name : "";
}

void Endpoint::close_after_fork() noexcept {
  if (Listener* const listener = listener_) listener->socket.close();
  is_open_ = false;
}

FileDescriptor connect_to(std::string_view name, std::chrono::milliseconds patience) {
  FileDescriptor socket = new_socket();
  set_patience(socket, patience);
  const SocketAddress address(name);
  check_call(TEMP_FAILURE_RETRY(connect(socket.number(), address.data(), address.length)) == 0,
             "connect");
  return socket;
}

ucred peer_of(const FileDescriptor& socket) {
  ucred peer{};
  socklen_t length = sizeof peer;
  check_call(getsockopt(socket.number(), SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0,
             "SO_PEERCRED");
  return peer;
}

}  // namespace jitalloc
