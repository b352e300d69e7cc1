// A process for the command to inspect. It obeys one line of standard input at a time, and answers
// each with a line.
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <latch>
#include <map>
#include <random>
#include <sstream>
#include <thread>

#include "jitalloc/jitalloc.h"
#include "jitalloc/jitalloc.hpp"
#include "jitalloc/tests/support/fork.hpp"

using namespace jitalloc;

namespace {

using Words = std::istringstream;

std::size_t number_in(Words& words) {
  std::size_t number = 0;
  words >> number;
  return number;
}

std::string rest_of(Words& words) {
  std::string rest;
  std::getline(words >> std::ws, rest);
  return rest;
}

std::string describe(const void* block) {
  std::string answer =
      block != nullptr ? std::to_string(reinterpret_cast<Address>(block)) : jitalloc_last_error();
  std::ranges::replace(answer, '\n', ' ');
  return answer;
}

std::string allocate(Words& words) {
  const std::size_t bytes = number_in(words);
  return describe(jitalloc_alloc(bytes, 0, reinterpret_cast<Stream>(number_in(words))));
}

std::string wait_for_block(Words& words) {
  return describe(jitalloc_alloc_wait(number_in(words), 0, nullptr, 30'000));
}

// Leaves so many objects of 1 MiB idle on the device.
std::string make_objects(Words& words) {
  for (std::size_t left = number_in(words); left != 0; --left) {
    const ObjectId object = objects().create(Shape(ElementType::of<float>(), {256, 1024}));
    objects().access({object, AccessMode::write}, {0}).release();
  }
  return {};
}

std::string free_block(Words& words) {
  return std::to_string(
      jitalloc_free_checked(reinterpret_cast<void*>(number_in(words)), 0, 0, nullptr));
}

// Answers with the peak.
std::string churn(Words& words) {
  const std::size_t steps = number_in(words);
  std::vector<std::jthread> threads(number_in(words));
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    threads[thread] = std::jthread([=] {
      std::minstd_rand random(thread + 1);
      std::vector<Allocation> blocks(50);
      for (std::size_t step = 0; step < steps; ++step)
        blocks[random() % blocks.size()] = {pool(0), random() % MiB,
                                            reinterpret_cast<Stream>(random() % 3 * 16)};
    });
  }
  threads.clear();
  return std::to_string(pool(0).statistics().peak_live_bytes);
}

void start_thread(const char* name, const std::function<void()>& work) {
  std::thread([=] {
    pthread_setname_np(pthread_self(), name);
    work();
  }).detach();
}

// One thread holds a view for ever, one waits for it, and one waits for memory.
std::string get_stuck(Words& /*words*/) {
  static std::array<float, 64> callers_buffer;
  static const auto* const heap = new DeviceHeap(pool(0), stager(0), MiB, nullptr);
  std::ignore =
      objects().adopt(callers_buffer.data(), Shape(ElementType::of<float>(), {64}), Side::host());
  const ObjectId object = objects().create(Shape(ElementType::of<float>(), {256, 1024}));
  static std::latch is_held(1);
  start_thread("holder", [=] {
    const Access access = objects().access({object, AccessMode::write}, {0});
    is_held.count_down();
    pause();
  });
  is_held.wait();
  start_thread("waiter", [=] { objects().access({object, AccessMode::write}, {0}).release(); });
  start_thread("hungry", [] { jitalloc_alloc_wait(pool(0).limit(), 0, nullptr, -1); });
  return std::to_string(heap->statistics().capacity_bytes);
}

// The child reads the lines that follow, until `exit`.
std::string fork_child(Words& /*words*/) {
  const pid_t child = test::fork_with_sound_heap();
  if (child == 0) return std::to_string(getpid());
  int status = 0;
  waitpid(child, &status, 0);
  return std::to_string(status);
}

}  // namespace

int main() {
  const std::map<std::string, std::string (*)(Words&)> commands{
      {"allocate", allocate},
      {"free", free_block},
      {"wait", wait_for_block},
      {"objects", make_objects},
      {"trim", [](Words& /*words*/) { return std::to_string(pool(0).trim()); }},
      {"churn", churn},
      {"stick", get_stuck},
      {"fork", fork_child},
      {"tag",
       [](Words& words) { return std::to_string(jitalloc_set_tag(rest_of(words).c_str())); }},
      {"save",
       [](Words& words) { return std::to_string(jitalloc_save_dump(rest_of(words).c_str())); }}};
  for (std::string line; std::getline(std::cin, line) && line != "exit";) {
    Words words(line);
    std::string name;
    words >> name;
    std::cout << commands.at(name)(words) << std::endl;
  }
}
