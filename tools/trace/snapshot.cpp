#include "jitalloc/tools/trace/snapshot.hpp"

#include <fmt/format.h>

#include <map>
#include <set>
#include <unordered_set>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/units.hpp"
#include "jitalloc/tools/trace/pickle.hpp"

namespace jitalloc::trace {
namespace {

class Snapshot {
 public:
  explicit Snapshot(std::string_view bytes)
      : pickle_(bytes),
        segments_(pickle_.list_at(pickle_.root(), "segments")),
        traces_(pickle_.list_at(pickle_.root(), "device_traces")),
        visits_left_(bytes.size()) {}

  unsigned choose_device(std::optional<unsigned> asked_for) const {
    std::set<std::uint64_t> used;
    for (const auto segment : segments_) used.insert(pickle_.number_at(segment, "device"));
    for (std::size_t device = 0; device < traces_.size(); ++device) {
      if (!pickle_.list(traces_[device], "a device's trace").empty()) used.insert(device);
    }
    if (used.empty()) throw InvalidArgument("the snapshot has no memory on any device");
    if (asked_for ? used.contains(*asked_for) : used.size() == 1)
      return asked_for.value_or(*used.begin());
    throw InvalidArgument(fmt::format("the snapshot has the devices {}; choose one with --device",
                                      fmt::join(used, ", ")));
  }

  std::vector<Row> rows_of(unsigned device) {
    std::vector<Row> rows = history_of(device);
    std::vector<Row> older;
    std::unordered_set<std::uint64_t> seen;
    for (const Row& row : rows) {
      if (seen.insert(row.pointer).second && !row.allocates)
        older.push_back({true, row.pointer, row.bytes, row.stream});
    }
    for (const Row& block : live_blocks_of(device)) {
      if (seen.insert(block.pointer).second) older.push_back(block);
    }
    rows.insert(rows.begin(), older.begin(), older.end());
    return rows;
  }

 private:
  Row row(bool allocates, std::uint64_t pointer, std::uint64_t bytes, Pickle::Value owner) const {
    if (bytes > kLargestSize) throw InvalidArgument("the snapshot has a block of over 16 TiB");
    return {allocates, pointer, bytes, pickle_.number_at(owner, "stream")};
  }

  std::vector<Row> history_of(unsigned device) const {
    std::vector<Row> rows;
    if (device >= traces_.size()) return rows;
    for (const auto entry : pickle_.list(traces_[device], "a device's trace")) {
      const std::string_view action = pickle_.text_at(entry, "action");
      if (action != "alloc" && action != "free_requested") continue;
      rows.push_back(row(action == "alloc", pickle_.number_at(entry, "addr"),
                         pickle_.number_at(entry, "size"), entry));
    }
    return rows;
  }

  std::vector<Row> live_blocks_of(unsigned device) {
    std::vector<Row> blocks;
    for (const auto segment : segments_) {
      if (pickle_.number_at(segment, "device") != device) continue;
      std::uint64_t address = pickle_.number_at(segment, "address");
      for (const auto block : pickle_.list_at(segment, "blocks")) {
        // Lists that a pickle shares could otherwise multiply the work.
        if (visits_left_-- == 0) throw InvalidArgument("the snapshot repeats its segments");
        if (pickle_.text_at(block, "state") == "active_allocated")
          blocks.push_back(row(true, address, pickle_.number_at(block, "requested_size"), segment));
        address += pickle_.number_at(block, "size");
      }
    }
    return blocks;
  }

  Pickle pickle_;
  std::span<const Pickle::Value> segments_;
  std::span<const Pickle::Value> traces_;
  std::size_t visits_left_;
};

}  // namespace

std::vector<Row> read_snapshot(std::string_view pickle, std::optional<unsigned> device) {
  Snapshot snapshot(pickle);
  return snapshot.rows_of(snapshot.choose_device(device));
}

}  // namespace jitalloc::trace
