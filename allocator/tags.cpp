#include "jitalloc/allocator/tags.hpp"

#include <fmt/core.h>

#include <limits>
#include <map>
#include <mutex>
#include <vector>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/text.hpp"
#include "jitalloc/locking/mutex.hpp"

namespace jitalloc {
namespace {

struct Tags {
  std::map<std::string, TagId, std::less<>> ids{{"", kUntagged}};
  std::vector<std::string_view> names{""};
};

constinit Mutex mutex("tags");

// Never destroyed, because static destructors may still allocate. The caller holds the mutex.
Tags& tags() {
  static Tags* const instance = new Tags;
  return *instance;
}

}  // namespace

Mutex& tag_mutex() { return mutex; }

void check_name(std::string_view name) {
  if (name.size() > kLongestName) {
    throw InvalidArgument(fmt::format("the name {} is over {} bytes", quote(name), kLongestName));
  }
}

TagId tag_named(std::string_view name) {
  check_name(name);
  const std::lock_guard lock(mutex);
  auto& [ids, names] = tags();
  if (const auto known = ids.find(name); known != ids.end()) return known->second;
  if (names.size() > std::numeric_limits<TagId>::max()) {
    throw InvalidArgument(fmt::format("no room for the tag {}: a process may use {} different tags",
                                      quote(name), std::numeric_limits<TagId>::max()));
  }
  if (names.size() == names.capacity()) names.reserve(2 * names.size());
  const auto added = ids.emplace(name, static_cast<TagId>(names.size())).first;
  names.push_back(added->first);
  return added->second;
}

std::string name_of_tag(TagId tag) {
  const std::lock_guard lock(mutex);
  return std::string(tags().names.at(tag));
}

}  // namespace jitalloc
