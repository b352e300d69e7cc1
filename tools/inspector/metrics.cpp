#include "jitalloc/tools/inspector/metrics.hpp"

#include <fmt/format.h>

#include <map>

#include "jitalloc/config/text.hpp"
#include "jitalloc/tools/inspector/tables.hpp"

namespace jitalloc::inspector {
namespace {

constexpr std::size_t kMostTags = 100;  // for each pool, since each is a series to store

// The format has an escape for a line's end, but none for the other control characters. A terminal
// would obey those, so they are spelt out.
std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format(",{}=\"", name);
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = value.find('\n', start);
    for (const char letter : printable(value.substr(start, end - start))) {
      if (letter == '\\' || letter == '"') text += '\\';
      text += letter;
    }
    text += end != std::string_view::npos ? "\\n" : "\"";
  }
  return text;
}

class Families {
 public:
  // Series that end up with the same labels are summed, since a repeat would void the whole file.
  void add(const std::string& name, const char* help, const std::string& labels,
           std::uint64_t value) {
    Family& family = families_["jitalloc_" + name];
    family.help = help;
    family.series[labels] += value;
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    for (const auto& [name, family] : families_) {
      text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, family.help,
                          name.ends_with("_total") ? "counter" : "gauge");
      for (const auto& [labels, value] : family.series)
        text += fmt::format("{}{{{}}} {}\n", name, labels.substr(1), value);
    }
    return text;
  }

 private:
  struct Family {
    const char* help = "";
    std::map<std::string, std::uint64_t> series;
  };
  std::map<std::string, Family> families_;
};

// Each member reports only itself, so that the series can be summed.
void add_membership(Families& all, std::string labels, const BudgetView& budget, int pid) {
  const auto own = std::ranges::find(budget.members, pid, &BudgetMember::pid);
  if (own == budget.members.end()) return;
  labels += label("budget", budget.name) + label("gpu", own->gpu);
  all.add("budget_limit_bytes", "The limit that the members on one GPU share.", labels,
          budget.limit_bytes);
  all.add("budget_held_bytes", "What this member holds of it.", labels, own->held_bytes);
  all.add("budget_guaranteed_bytes", "What is kept for this member.", labels,
          own->guaranteed_bytes);
  all.add("budget_wanted_bytes", "What this member is waiting for.", labels, own->wanted_bytes);
}

void add_pool(Families& all, std::string labels, const PoolDump& pool, int pid) {
  labels += label("device", std::to_string(is_pinned(pool.device) ? device_of_pinned(pool.device)
                                                                  : pool.device));
  labels += label("pool", is_pinned(pool.device)       ? "pinned"
                          : pool.device == kHostMemory ? "host"
                                                       : "device");
  for (const Category& part : kCategories)
    all.add("bytes", "The parts of the limit, which add up to it.",
            labels + label("state", part.key), pool.*part.bytes);
  all.add("limit_bytes", "The most that the pool may hold.", labels, pool.limit_bytes);
  all.add("physical_bytes", "What the pool holds in pages.", labels, pool.physical_bytes);
  all.add("live_bytes", "In live blocks, as requested.", labels, pool.live_bytes);
  all.add("live_blocks", "Blocks that are allocated.", labels, pool.live_blocks);
  all.add("peak_live_bytes", "The peak of live bytes.", labels, pool.peak_live_bytes);
  all.add("peak_physical_bytes", "The peak of physical bytes.", labels, pool.peak_physical_bytes);
  all.add("budget_waiters", "Threads that wait for memory.", labels, pool.waiters.size());
  if (const auto others = pool.others_bytes())
    all.add("outside_bytes", "Held on the device by other libraries and processes.", labels,
            *others);
  for (std::size_t i = 0; i < std::min(pool.holders.tags.size(), kMostTags); ++i) {
    const Holder& tag = pool.holders.tags[i];
    all.add("tag_bytes", "Live bytes under each of the largest tags.",
            labels + label("tag", tag.name), tag.bytes);
  }
  for (const Holder& library : pool.holders.libraries)
    all.add("library_bytes", "Live bytes of each library.", labels + label("library", library.name),
            library.bytes);
  for (const SleepingTag& tag : pool.asleep)
    all.add("asleep_bytes", "In blocks that are asleep.", labels + label("tag", tag.name),
            tag.bytes);
  if (pool.budget) add_membership(all, labels, *pool.budget, pid);
  if (!pool.is_complete) return;  // a count that fell would look like a restart
  all.add("allocations_total", "Requests that were served.", labels, pool.allocations);
  all.add("allocated_bytes_total", "Bytes that were allocated.", labels, pool.allocated_bytes);
  all.add("refusals_total", "Requests that did not fit.", labels, pool.refusals);
  all.add("pages_created_total", "Pages taken from the driver.", labels, pool.pages.created);
  all.add("pages_moved_total", "Pages mapped at a new address.", labels, pool.pages.moved);
  all.add("pages_released_total", "Pages given back to the driver.", labels, pool.pages.released);
}

void add_objects(Families& all, const std::string& labels, const ObjectStatistics& store) {
  all.add("objects", "Tracked objects.", labels, store.objects);
  for (const auto& [place, bytes] : {std::pair("device", store.device_bytes),
                                     {"host", store.host_bytes},
                                     {"external", store.external_bytes}})
    all.add("object_bytes", "The copies of tracked objects.", labels + label("place", place),
            bytes);
  all.add("object_spills_total", "Objects moved to the host to make room.", labels, store.spills);
  all.add("object_uploaded_bytes_total", "Copied to devices.", labels, store.uploaded_bytes);
  all.add("object_downloaded_bytes_total", "Copied to the host.", labels, store.downloaded_bytes);
}

}  // namespace

std::string to_metrics(const std::vector<Process>& processes) {
  Families all;
  for (const auto& [pid, dump, trouble] : processes) {
    std::string labels = label("pid", std::to_string(pid));
    if (dump) labels += label("host", dump->host);
    if (dump && dump->rank) labels += label("rank", std::to_string(*dump->rank));
    all.add("up", "Whether the process answered.", labels, dump ? 1 : 0);
    if (!dump) continue;
    for (const PoolDump* pool : pools_of(*dump)) add_pool(all, labels, *pool, dump->pid);
    add_objects(all, labels, dump->objects);
  }
  return all.text();
}

}  // namespace jitalloc::inspector
