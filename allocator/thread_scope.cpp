#include "jitalloc/allocator/thread_scope.hpp"

#include <array>
#include <atomic>
#include <limits>

#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

constinit std::array<std::atomic<bool>, std::numeric_limits<TagId>::max() + 1> sleepable_tags{};

}  // namespace

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadScope thread_scope;

void make_sleepable(TagId tag) {
  if (tag == kUntagged) throw InvalidArgument("a sleepable tag needs a name");
  sleepable_tags[tag] = true;
  if (thread_scope.tag == tag) swap_tag(tag);
}

TagId swap_tag(TagId tag) noexcept {
  ArenaId& arena = thread_scope.arena;
  if (arena == kDefaultArena || arena >= kFirstSleepableArena)
    arena = sleepable_tags[tag].load(std::memory_order_relaxed) ? kFirstSleepableArena + tag
                                                                : kDefaultArena;
  return std::exchange(thread_scope.tag, tag);
}

}  // namespace jitalloc
