#include "jitalloc/allocator/inspection/thread_names.hpp"

#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace jitalloc {
namespace {

// The C library keeps a thread's robust list at a fixed distance from its thread pointer. So the
// kernel can match pointers to thread numbers, and no lock has to note its holder's number.
std::uintptr_t robust_list_of(int thread_number) {
  std::uintptr_t head = 0;
  std::size_t length = 0;
  syscall(SYS_get_robust_list, thread_number, &head, &length);
  return head;
}

std::map<ThreadId, std::string> name_living_threads() {
  const std::uintptr_t distance = robust_list_of(0) - this_thread();
  std::map<ThreadId, std::string> names;
  std::error_code no_proc;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", no_proc)) {
    const int number = std::stoi(task.path().filename());
    std::string name;
    std::getline(std::ifstream(task.path() / "comm"), name);
    names[robust_list_of(number) - distance] = fmt::format("{} ({})", number, name);
  }
  return names;
}

}  // namespace

std::string ThreadNames::operator()(ThreadId thread) {
  if (!names_) names_ = name_living_threads();
  const auto known = names_->find(thread);
  return known != names_->end() ? known->second : fmt::format("{:#x}", thread);
}

}  // namespace jitalloc
