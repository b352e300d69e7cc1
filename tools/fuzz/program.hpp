// A program for the fuzzer to run, and its text form. An operation that does not apply when its
// turn comes does nothing, so any part of a program is a program too.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace jitalloc::fuzz {

inline constexpr unsigned kMostThreads = 64;
inline constexpr std::size_t kSlots = 256;
inline constexpr std::size_t kStreams = 8;

struct Operation;

struct Step {
  bool operator==(const Step&) const = default;

  const Operation* operation = nullptr;
  std::uint64_t thread = 0;
  std::uint64_t slot = 0;    // of a block, a graph or whatever the operation is about
  std::uint64_t stream = 0;  // 0 is the legacy stream, and 1 the thread's own
  std::uint64_t bytes = 0;
  std::uint64_t choice = 0;  // seeds whatever else the operation decides
};

// Every field is a number, so that reading, writing and shrinking treat them all alike.
struct Setup {
  bool operator==(const Setup&) const = default;

  std::uint64_t threads = 1;
  std::uint64_t limit = 64 << 20;
  std::uint64_t capacity = 64 << 20;  // of a simulated or host device
  std::uint64_t schedule = 0;         // seeds the order of threads; with 0 they run freely
  std::uint64_t service = 0;          // whether the service thread runs
  std::uint64_t announces = 1;        // whether captures are announced
  // Each names the library's Nth driver call or host allocation, counted from 1.
  std::uint64_t fail_call = 0;
  std::uint64_t fail_allocation = 0;
  std::uint64_t poison_call = 0;
  std::uint64_t stall_every = 0;
};

struct Program {
  // Throws InvalidArgument, with the line.
  static Program parse(std::string_view text);
  [[nodiscard]] std::string to_string() const;
  bool operator==(const Program&) const = default;

  std::string device = "simulated";
  Setup setup;
  std::vector<Step> steps;
};

}  // namespace jitalloc::fuzz
