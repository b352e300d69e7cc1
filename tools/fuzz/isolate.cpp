#include "jitalloc/tools/fuzz/isolate.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "jitalloc/tools/fuzz/board.hpp"
#include "jitalloc/tools/fuzz/watchdog.hpp"

namespace jitalloc::fuzz {
namespace {

[[noreturn]] void be_child(const Isolation& isolation, const std::function<void()>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  if (isolation.is_silent) dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  try {
    const std::jthread watchdog = start_watchdog(isolation.patience);
    work();
  } catch (const std::exception& error) {
    report_finding(fmt::format("the harness could not run: {}", error.what()));
  }
  std::exit(0);  // and not _exit, so that a leak checker has its turn
}

}  // namespace

std::optional<std::string> isolate(const Isolation& isolation, const std::function<void()>& work) {
  board().finding.front() = '\0';
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) be_child(isolation, work);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child)
    throw std::system_error(errno, std::generic_category(), "cannot run a child");
  if (status == 0) return std::nullopt;
  if (board().finding.front() != '\0') return board().finding.data();
  return WIFSIGNALED(status)
             ? fmt::format("a crash, with signal {}", WTERMSIG(status))
             : fmt::format("a sanitizer's report, with status {}", WEXITSTATUS(status));
}

}  // namespace jitalloc::fuzz
