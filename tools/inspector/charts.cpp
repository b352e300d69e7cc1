#include "jitalloc/tools/inspector/charts.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "jitalloc/config/text.hpp"
#include "jitalloc/tools/inspector/tables.hpp"

namespace jitalloc::inspector {
namespace {

constexpr double kWidth = 1000;
constexpr std::size_t kTagColours = 7;  // the style sheet has as many, and one for the rest

std::string legend_entry(std::string_view colour, std::string_view text) {
  return fmt::format(R"(<span><i class="{}"></i>{}</span>)", colour, escape_html(text));
}

std::string figure(std::string_view caption, double height, const std::string& shapes,
                   const std::string& legend) {
  return fmt::format(
      R"(<figure><figcaption>{0}</figcaption><svg viewBox="0 0 {1} {2}" role="img" aria-label="{0}">{3}</svg><p class="legend">{4}</p></figure>)",
      caption, kWidth, height, shapes, legend);
}

std::string box(std::string_view colour, double x, double y, double width, double height,
                std::string_view tip) {
  return fmt::format(
      R"(<rect class="{}" x="{:.2f}" y="{}" width="{:.2f}" height="{}"><title>{}</title></rect>)",
      colour, x, y, width, height, escape_html(tip));
}

// Lays the pages end to end, without the vacant addresses between them, and wraps them in rows.
class Strip {
 public:
  static constexpr int kRows = 12;
  static constexpr double kRowHeight = 20;
  static constexpr double kPitch = 24;

  explicit Strip(const std::vector<PageEntry>& pages) : pages_(pages) {
    for (const PageEntry& page : pages)
      starts_.push_back(std::exchange(bytes_, bytes_ + double(page.bytes)));
  }

  // Empty if no page is there.
  [[nodiscard]] std::string draw(std::uint64_t address, std::size_t bytes, std::string_view colour,
                                 std::string_view tip) const {
    const auto above = std::ranges::upper_bound(pages_, address, {}, &PageEntry::address);
    if (above == pages_.begin() || bytes_ == 0) return "";
    const auto page = static_cast<std::size_t>(above - pages_.begin() - 1);
    const double scale = kRows * kWidth / bytes_;
    const double from = (starts_[page] + double(address - pages_[page].address)) * scale;
    const double to = from + double(bytes) * scale;
    std::string shapes;
    for (int row = 0; row < kRows; ++row) {
      const double left = std::max(from - row * kWidth, 0.0);
      const double right = std::min(to - row * kWidth, kWidth);
      if (left < right) shapes += box(colour, left, row * kPitch, right - left, kRowHeight, tip);
    }
    return shapes;
  }

 private:
  const std::vector<PageEntry>& pages_;
  std::vector<double> starts_;
  double bytes_ = 0;
};

std::string colour_of_tag(std::size_t place) {
  return fmt::format("block tag{}", std::min(place, kTagColours));
}

// A page's blocks that are too small to be listed are drawn as a tint, by their share of it.
std::string draw_pages(const PoolDump& pool, const Strip& strip) {
  std::string shapes;
  auto first = pool.largest_blocks.begin();
  for (const PageEntry& page : pool.page_map) {
    const std::uint64_t end = page.address + page.bytes;
    while (first != pool.largest_blocks.end() && first->address + first->bytes <= page.address)
      ++first;
    std::size_t listed = 0;
    for (auto block = first; block != pool.largest_blocks.end() && block->address < end; ++block)
      listed +=
          std::min(end, block->address + block->bytes) - std::max(page.address, block->address);
    const std::size_t small = less_or_zero(page.live_bytes, listed);
    const double share =
        std::min(1.0, double(small) / std::max(1.0, double(less_or_zero(page.bytes, listed))));
    shapes += strip.draw(page.address, page.bytes, fmt::format("page fill{}", std::ceil(4 * share)),
                         fmt::format("page of {} at {:#x}, {} live", format_bytes(page.bytes),
                                     page.address, format_bytes(page.live_bytes)));
  }
  return shapes;
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string html;
  for (const char letter : printable(text)) {
    html += std::string_view("&<>\"'").find(letter) != std::string_view::npos
                ? fmt::format("&#{};", int{letter})
                : std::string(1, letter);
  }
  return html;
}

std::string category_bar(const PoolDump& pool) {
  const auto whole = double(std::max({pool.limit_bytes, pool.physical_bytes, std::size_t{1}}));
  std::string shapes;
  std::string legend;
  double x = 0;
  for (const Category& part : kCategories) {
    if (pool.*part.bytes == 0) continue;
    const std::string words = fmt::format("{} {}", format_bytes(pool.*part.bytes), part.wording);
    const double width = double(pool.*part.bytes) / whole * kWidth;
    shapes += box(part.key, std::exchange(x, x + width), 0, width, 26, words);
    legend += legend_entry(part.key, words);
  }
  return figure("Where the memory is", 26, shapes, legend);
}

std::string history_chart(const PoolDump& pool, Axis axis) {
  constexpr double kLeft = 70;
  constexpr double kTop = 10;
  constexpr double kBottom = 190;
  if (pool.history.size() < 2) return "";
  std::size_t highest = MiB;
  for (const HistoryEntry& entry : pool.history)
    highest = std::max({highest, entry.live_bytes, entry.physical_bytes});
  const std::size_t step = std::bit_ceil(highest / 6);
  const std::size_t lines = highest / step + 1;
  const double last = std::max(pool.history.back().seconds, 1e-6);
  const auto x_of = [&](double time) { return kLeft + time / last * (kWidth - kLeft); };
  const auto y_of = [&](std::size_t bytes) {
    return kBottom - double(bytes) / double(step) / double(lines) * (kBottom - kTop);
  };

  std::string shapes;
  for (const auto& [colour, bytes] :
       {std::pair("cached", &HistoryEntry::physical_bytes), {"live", &HistoryEntry::live_bytes}}) {
    std::string points;
    for (const HistoryEntry& entry : pool.history)
      points += fmt::format("{:.1f},{:.1f} ", x_of(entry.seconds), y_of(entry.*bytes));
    shapes += fmt::format(R"(<polygon class="{}" points="{}{},{} {},{}"/>)", colour, points, kWidth,
                          kBottom, kLeft, kBottom);
  }
  for (std::size_t line = 0; line <= lines; ++line) {
    shapes += fmt::format(
        R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4}</text>)",
        kLeft, y_of(line * step), kWidth, kLeft - 8, format_bytes(line * step));
  }
  for (int tick = 0; tick <= 4; ++tick) {
    const double time = last * tick / 4;
    shapes += fmt::format(
        R"(<text x="{:.1f}" y="{}" text-anchor="{}">{}</text>)", x_of(time), kBottom + 18,
        tick == 0   ? "start"
        : tick == 4 ? "end"
                    : "middle",
        axis == Axis::seconds ? format_seconds(time) : fmt::format("event {:.0f}", time));
  }
  return figure("Memory over time", kBottom + 24, shapes,
                legend_entry("live", "live") + legend_entry("cached", "held in pages"));
}

std::string page_map(const PoolDump& pool) {
  if (pool.page_map.empty()) return "";
  const std::vector<Holder>& tags = pool.holders.tags;
  const auto tag_name = [&](std::size_t place) {
    return place < tags.size() ? holder_name(kRankings.front(), tags[place]) : "?";
  };
  const Strip strip(pool.page_map);
  std::string shapes = draw_pages(pool, strip);
  for (const BlockEntry& block : pool.largest_blocks) {
    shapes += strip.draw(block.address, block.bytes, colour_of_tag(block.tag),
                         fmt::format("{}: {} at {:#x}", tag_name(block.tag),
                                     format_bytes(block.bytes), block.address));
  }
  std::string legend;
  for (std::size_t place = 0; place < std::min(tags.size(), kTagColours + 1); ++place)
    legend +=
        legend_entry(colour_of_tag(place), place < kTagColours ? tag_name(place) : "other tags");
  if (pool.live_blocks > pool.largest_blocks.size())
    legend += legend_entry("fill3", "smaller blocks");
  return figure("Pages and blocks, in address order", Strip::kRows * Strip::kPitch, shapes,
                legend + legend_entry("fill0", "free"));
}

}  // namespace jitalloc::inspector
