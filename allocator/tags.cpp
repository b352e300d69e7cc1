#include "jitalloc/allocator/tags.hpp"

#include <fmt/core.h>

#include <limits>
#include <map>
#include <mutex>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/text.hpp"
#include "jitalloc/locking/mutex.hpp"
#include "jitalloc/locking/stable_table.hpp"

namespace jitalloc {
namespace {

constinit Mutex mutex("tags");

class Names {
 public:
  Names(const char* kind, std::uint32_t most, std::initializer_list<const char*> first)
      : kind_(kind), most_(most) {
    for (const char* name : first) add(name);
  }

  std::uint32_t id_of(std::string_view name) {
    check_name(name);
    if (name.empty()) return 0;
    const std::lock_guard lock(mutex);
    const auto known = ids_.find(name);
    return known != ids_.end() ? known->second : add(name);
  }

  [[nodiscard]] std::uint32_t id_of_known(std::string_view name) const {
    const std::lock_guard lock(mutex);
    const auto known = ids_.find(name);
    if (known == ids_.end())
      throw InvalidArgument(fmt::format("this process has no {} {}", kind_, quote(name)));
    return known->second;
  }

  [[nodiscard]] const std::string& name_of(std::uint32_t id) const {
    if (id >= count_) throw InvalidArgument(fmt::format("there is no {} {}", kind_, id));
    return *names_.find(id);
  }

 private:
  std::uint32_t add(std::string_view name) {
    if (count_ > most_) {
      throw InvalidArgument(fmt::format("no room for the {} {}: a process may use {} of them",
                                        kind_, quote(name), most_));
    }
    ids_.emplace(names_.obtain(count_) = name, count_);
    return count_++;
  }

  const char* kind_;
  std::uint32_t most_;
  std::map<std::string_view, std::uint32_t> ids_;
  StableTable<std::string> names_;
  std::atomic<std::uint32_t> count_{0};
};

// Made as the library loads, so that no fork meets them half made, and never destroyed, because
// static destructors may still allocate.
struct AllNames {
  Names tags{"tag", std::numeric_limits<TagId>::max(), {""}};
  Names libraries{"library",
                  (1 << kLibraryBits) - 1,
                  {"application", "tracked objects", "staging", "kernel heaps"}};
};
AllNames& all_names = *new AllNames;

}  // namespace

Mutex& tag_mutex() { return mutex; }

void check_name(std::string_view name) {
  if (name.size() > kLongestName) {
    throw InvalidArgument(fmt::format("the name {} is over {} bytes", quote(name), kLongestName));
  }
}

TagId tag_named(std::string_view name) { return static_cast<TagId>(all_names.tags.id_of(name)); }

TagId known_tag(std::string_view name) {
  return static_cast<TagId>(all_names.tags.id_of_known(name));
}

LibraryId library_named(std::string_view name) {
  return static_cast<LibraryId>(all_names.libraries.id_of(name));
}

const std::string& name_of_tag(TagId tag) { return all_names.tags.name_of(tag); }

const std::string& name_of_library(LibraryId library) {
  return all_names.libraries.name_of(library);
}

}  // namespace jitalloc
