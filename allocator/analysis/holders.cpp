#include "jitalloc/allocator/analysis/holders.hpp"

#include <fmt/core.h>

#include <array>

namespace jitalloc {
namespace {

// A block's size, or from here up the number of a known shape.
using ShapeKey = std::uint64_t;
constexpr ShapeKey kFirstKnownShape = kLargestSize + 1;

struct AgeBand {
  double below_seconds;
  const char* name;
};
constexpr std::array<AgeBand, 6> kAgeBands{{{1, "under 1 s"},
                                            {10, "1 s to 10 s"},
                                            {60, "10 s to 1 min"},
                                            {600, "1 min to 10 min"},
                                            {3600, "10 min to 1 h"},
                                            {1e300, "over 1 h"}}};

enum Dimension : std::size_t { kTag, kLibrary, kShape, kStream, kAge, kDimensions };

// Blocks that are alike in every way. There are far fewer kinds than blocks.
struct Kind {
  std::array<std::uint64_t, kDimensions> keys{};
  std::size_t bytes = 0;
  std::size_t blocks = 0;
  double oldest_seconds = 0;

  void absorb(const Kind& other) {
    bytes += other.bytes;
    blocks += other.blocks;
    oldest_seconds = std::max(oldest_seconds, other.oldest_seconds);
  }
};

// Sums the neighbours that `same` joins.
template <class Same>
std::vector<Kind> merge_neighbours(const std::vector<Kind>& kinds, Same same) {
  std::vector<Kind> merged;
  for (const Kind& kind : kinds) {
    if (!merged.empty() && same(merged.back(), kind)) {
      merged.back().absorb(kind);
    } else {
      merged.push_back(kind);
    }
  }
  return merged;
}

ShapeKey shape_of(const Block& block, const KnownShapes& shapes) {
  if (block.library != kObjectLibrary) return block.bytes;
  const auto known = shapes.at.find(block.address());
  return known != shapes.at.end() ? kFirstKnownShape + known->second : block.bytes;
}

// They come out in the order of their shapes.
std::vector<Kind> sort_into_kinds(const Survey& survey, const KnownShapes& shapes) {
  constexpr std::uint64_t kNoStream = Lane::kNoHandle;
  const Calendar calendar(survey.history);
  std::vector<Kind> kinds;
  kinds.reserve(survey.statistics.live_blocks);
  for (const LaneSurvey& lane : survey.lanes) {
    const std::uint64_t stream = lane.stream ? handle_of(*lane.stream) : kNoStream;
    for (const Block& block : lane.blocks) {
      const double age = calendar.seconds_since(calendar.birth_of(block));
      const auto band = static_cast<std::uint64_t>(
          std::ranges::upper_bound(kAgeBands, age, {}, &AgeBand::below_seconds) -
          kAgeBands.begin());
      kinds.push_back(
          {{block.tag, block.library, shape_of(block, shapes), stream, band}, block.bytes, 1, age});
    }
  }
  std::ranges::sort(kinds, [](const Kind& one, const Kind& other) {
    const ShapeKey shape = one.keys[kShape];
    return shape != other.keys[kShape] ? shape < other.keys[kShape] : one.keys < other.keys;
  });
  return merge_neighbours(
      kinds, [](const Kind& one, const Kind& other) { return one.keys == other.keys; });
}

std::string name_of_stream(std::uint64_t handle) {
  if (handle == Lane::kNoHandle) return "none";
  if (handle <= kLegacyStreamHandle) return "default";
  return handle == kPerThreadStreamHandle ? "per-thread" : fmt::format("{:#x}", handle);
}

class Ranker {
 public:
  Ranker(const Survey& survey, const KnownShapes& shapes)
      : shapes_(shapes), kinds_(sort_into_kinds(survey, shapes)) {}

  [[nodiscard]] std::vector<Holder> by(Dimension dimension) const {
    std::vector<Kind> groups = group_by(dimension);
    if (dimension != kAge) std::ranges::stable_sort(groups, std::greater{}, &Kind::bytes);
    const std::size_t named =
        dimension == kShape ? std::min(groups.size(), Rankings::kMostShapes) : groups.size();
    std::vector<Holder> holders;
    for (const Kind& group : std::span(groups).first(named)) {
      holders.push_back({name_of(dimension, group.keys[dimension]), group.bytes, group.blocks,
                         group.oldest_seconds, name_of(kShape, group.keys[kShape])});
    }
    Kind rest;
    for (const Kind& group : std::span(groups).subspan(named)) rest.absorb(group);
    if (rest.blocks != 0) {
      holders.push_back({Rankings::kOtherShapes, rest.bytes, rest.blocks, rest.oldest_seconds});
    }
    return holders;
  }

 private:
  // Each group bears the key of its main shape.
  [[nodiscard]] std::vector<Kind> group_by(Dimension dimension) const {
    if (dimension == kShape) {
      return merge_neighbours(kinds_, [](const Kind& one, const Kind& other) {
        return one.keys[kShape] == other.keys[kShape];
      });
    }
    struct Tally {
      Kind total;
      std::optional<ShapeKey> shape;  // the one being summed
      std::size_t shape_bytes = 0;
      std::size_t most_bytes = 0;
    };
    std::map<std::uint64_t, Tally> tallies;
    for (const Kind& kind : kinds_) {
      Tally& tally = tallies[kind.keys[dimension]];
      tally.total.absorb(kind);
      if (std::exchange(tally.shape, kind.keys[kShape]) != kind.keys[kShape]) tally.shape_bytes = 0;
      if ((tally.shape_bytes += kind.bytes) < tally.most_bytes) continue;
      tally.most_bytes = tally.shape_bytes;
      tally.total.keys = kind.keys;
    }
    std::vector<Kind> groups;
    for (const auto& [key, tally] : tallies) groups.push_back(tally.total);
    return groups;
  }

  [[nodiscard]] std::string name_of(Dimension dimension, std::uint64_t key) const {
    if (dimension == kTag) return name_of_tag(static_cast<TagId>(key));
    if (dimension == kLibrary) return name_of_library(static_cast<LibraryId>(key));
    if (dimension == kStream) return name_of_stream(key);
    if (dimension == kAge) return kAgeBands.at(key).name;
    return key >= kFirstKnownShape ? shapes_.names.at(key - kFirstKnownShape)
                                   : fmt::format("{} bytes", key);
  }

  const KnownShapes& shapes_;
  std::vector<Kind> kinds_;
};

}  // namespace

const Milestone& Calendar::birth_of(const Block& block) const {
  const auto later = std::ranges::upper_bound(history_, Epoch(block.born), {}, &Milestone::epoch);
  return later == history_.begin() ? *later : *(later - 1);
}

double Calendar::seconds_since(const Milestone& milestone) const {
  return std::chrono::duration<double>(history_.back().time - milestone.time).count();
}

Rankings rank_holders(const Survey& survey, const KnownShapes& shapes) {
  const Ranker ranker(survey, shapes);
  return {ranker.by(kTag), ranker.by(kLibrary), ranker.by(kShape), ranker.by(kStream),
          ranker.by(kAge)};
}

}  // namespace jitalloc
