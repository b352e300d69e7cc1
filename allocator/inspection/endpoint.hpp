// The local socket on which a process hands out dumps. Whoever connects is sent one, as JSON.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <string>
#include <string_view>

#include "jitalloc/allocator/inspection/dump.hpp"

namespace jitalloc {

// The names are abstract, so no file is left behind: the prefix, the process id, a slash, and a
// random number that keeps anyone from taking the name first.
inline constexpr std::string_view kEndpointPrefix = "jitalloc/";

struct SocketAddress {
  explicit SocketAddress(std::string_view abstract_name);
  [[nodiscard]] const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&address); }

  sockaddr_un address{AF_UNIX, {}};
  socklen_t length;
};

// Who is at the other end. Throws std::system_error.
ucred peer_of(int socket);

// Starts the thread that answers this process's own user and root, unless it runs already.
void open_endpoint(Dump (*take_dump)()) noexcept;
void close_endpoint_after_fork() noexcept;

}  // namespace jitalloc
