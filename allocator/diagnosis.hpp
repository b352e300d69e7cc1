// Who holds memory, and why a request did not fit.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jitalloc {

// The live blocks that have one thing in common, such as a tag.
struct Holder {
  std::string name;
  std::size_t bytes = 0;
  std::size_t blocks = 0;
  double oldest_seconds = 0;
  std::string main_shape;  // the one with the most of those bytes
};

// Each list has the largest first, except that ages run from young to old.
struct Rankings {
  // A longer list of shapes ends in one holder of this name, for all the rest.
  static constexpr std::size_t kMostShapes = 200;
  static constexpr const char* kOtherShapes = "others";

  std::vector<Holder> tags;
  std::vector<Holder> libraries;
  std::vector<Holder> shapes;
  std::vector<Holder> streams;
  std::vector<Holder> ages;
};

enum class Cause {
  demand,   // what is in use leaves no room
  growth,   // one tag's blocks have piled up while others came and went
  trapped,  // in partly used pages
  outside,  // other libraries or processes hold the device's memory
};

struct Verdict {
  Cause cause = Cause::demand;
  std::size_t bytes = 0;  // that the cause accounts for
  std::string tag;        // that has grown
};

struct Failure {
  int device = 0;
  std::size_t requested_bytes = 0;
  std::size_t shortfall_bytes = 0;
  Verdict verdict;
  std::string message;
};

// For people: a tag in quotes, or "untagged".
std::string describe_tag(const std::string& name);
std::string describe(const Verdict& verdict);

}  // namespace jitalloc
