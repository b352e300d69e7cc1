// A local socket on which a thread answers the process's own user, and root.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include "jitalloc/config/file_descriptor.hpp"

namespace jitalloc {

// Its name is abstract, so no file is left behind: the prefix, the process id, a slash, and a
// random number that keeps anyone from taking the name first.
class Endpoint {
 public:
  using Answer = std::function<void(const FileDescriptor& client)>;

  constexpr Endpoint(std::string_view name_prefix, const char* thread_name)
      : prefix(name_prefix), thread_name_(thread_name) {}

  [[nodiscard]] bool is_open() const noexcept { return is_open_; }
  // Does nothing if it is open, or another thread is opening it. Throws std::system_error.
  void open(Answer answer);
  // Once `open` has returned. Empty if it failed.
  [[nodiscard]] std::string name() const;
  void close_after_fork() noexcept;

  const std::string_view prefix;

 private:
  struct Listener;

  const char* thread_name_;
  std::atomic<bool> is_open_{false};
  std::atomic<Listener*> listener_{nullptr};
};

// Whoever connects to this one is sent a dump, as JSON. Its thread never calls the driver.
extern constinit Endpoint dump_endpoint;
// This one hands out the pages of blocks that were shared.
extern constinit Endpoint page_endpoint;

// Waits at most `patience` for the connection, and for each transfer on it. Throws
// std::system_error.
FileDescriptor connect_to(std::string_view name, std::chrono::milliseconds patience);
// Who is at the other end. Throws std::system_error.
ucred peer_of(const FileDescriptor& socket);

}  // namespace jitalloc
