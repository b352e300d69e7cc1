#include "jitalloc/tools/inspector/processes.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <charconv>
#include <fstream>
#include <future>
#include <map>
#include <set>

#include "jitalloc/allocator/endpoint.hpp"
#include "jitalloc/config/file_descriptor.hpp"
#include "jitalloc/config/text.hpp"

namespace jitalloc::inspector {
namespace {

using Reason = Unreachable::Reason;
constexpr std::chrono::seconds kPatience(5);

// Anyone may take such a name, so the process id in it is only a claim.
std::map<int, std::set<std::string>> list_endpoints() {
  const std::string mark = " @" + std::string(dump_endpoint.prefix);
  std::map<int, std::set<std::string>> names;
  std::ifstream sockets("/proc/net/unix");
  for (std::string line; std::getline(sockets, line);) {
    const std::size_t start = line.find(mark);
    if (int pid = 0;
        start != std::string::npos &&
        std::from_chars(&line[start + mark.size()], &line[line.size()], pid).ec == std::errc()) {
      names[pid].insert(line.substr(start + 2));
    }
  }
  return names;
}

// The words after the field's name in /proc/PID/status.
std::string status_field(int pid, std::string_view field) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field))
      return std::string(trim(std::string_view(line).substr(field.size())));
  }
  throw Unreachable(Reason::not_found, fmt::format("there is no process {}", pid));
}

void check_can_answer(int pid) {
  const std::string users = status_field(pid, "Uid:");  // the real one, and then the effective one
  if (geteuid() != 0 && std::stoul(users.substr(users.find('\t'))) != geteuid()) {
    throw Unreachable(
        Reason::not_permitted,
        fmt::format("process {} is another user's; only they or root can inspect it", pid));
  }
  if (to_lower(status_field(pid, "State:")).starts_with('t')) {
    throw Unreachable(
        Reason::no_answer,
        fmt::format(
            "process {0} is stopped, by a signal or a debugger; resume it, as with kill -CONT {0}",
            pid));
  }
}

[[noreturn]] void gives_no_answer(int pid) {
  check_can_answer(pid);
  throw Unreachable(Reason::no_answer,
                    fmt::format("process {} does not answer; is it frozen?", pid));
}

std::string receive(const FileDescriptor& socket, int pid) {
  std::string text;
  for (std::array<char, 1 << 16> chunk; text.size() <= Dump::kLargestText;) {
    const ssize_t bytes = recv(socket.number(), chunk.data(), chunk.size(), 0);
    if (bytes < 0 && errno == EINTR) continue;
    if (bytes <= 0) break;
    text.append(chunk.data(), static_cast<std::size_t>(bytes));
  }
  if (!text.ends_with('\n') && text.size() <= Dump::kLargestText) gives_no_answer(pid);
  return text;
}

std::string fetch_from(int pid, const std::set<std::string>& endpoints) {
  check_can_answer(pid);
  for (const std::string& name : endpoints) {
    try {
      const FileDescriptor socket = connect_to(name, kPatience);
      if (peer_of(socket).pid == pid) return receive(socket, pid);
    } catch (const std::system_error& error) {
      if (error.code().value() == EAGAIN && endpoints.size() == 1) gives_no_answer(pid);
    }
  }
  throw Unreachable(Reason::not_found,
                    fmt::format("process {} has not allocated with jitalloc, has inspection set to "
                                "off, or is in another container",
                                pid));
}

std::optional<Process> examine(int pid, const std::set<std::string>& endpoints) try {
  return Process{pid, parse_dump(fetch_from(pid, endpoints))};
} catch (const Unreachable& error) {
  if (error.reason != Reason::no_answer) return std::nullopt;
  return Process{pid, {}, error.what()};
} catch (const std::exception& error) {
  return Process{pid, {}, fmt::format("the dump of process {}: {}", pid, error.what())};
}

}  // namespace

std::string fetch_dump(int pid) { return fetch_from(pid, list_endpoints()[pid]); }

std::vector<Process> dump_all_processes() {
  std::vector<std::future<std::optional<Process>>> answers;
  for (const auto& [pid, endpoints] : list_endpoints())
    answers.push_back(
        std::async(std::launch::async | std::launch::deferred, examine, pid, endpoints));
  std::vector<Process> processes;
  for (auto& answer : answers) {
    if (auto process = answer.get()) processes.push_back(std::move(*process));
  }
  return processes;
}

}  // namespace jitalloc::inspector
