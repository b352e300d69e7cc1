#include "jitalloc/tools/bench/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace jitalloc::bench {
namespace {

constexpr auto kLine = "{:<44} {:>10} {:>10} {:<18} {}\n";

std::string figure_text(double value) {
  if (std::isinf(value)) return "fails";
  return fmt::format("{:.{}f}", value, value == std::floor(value) || value >= 1000 ? 0 : 2);
}

}  // namespace

std::optional<Target> times_better(double times, double ours, const std::optional<Peer>& peer) {
  if (!peer) return std::nullopt;
  return Target{fmt::format("{:g}x (is {:.2f}x)", times, peer->value / ours),
                ours * times <= peer->value};
}

Target at_most(double most, double ours) { return {"at most " + figure_text(most), ours <= most}; }

void print_heading(std::string_view title) {
  fmt::print("\n{}\n", title);
  fmt::print(kLine, "", "jitalloc", "peer", "", "target");
}

void print_figure(std::string_view figure, double ours, const std::optional<Peer>& peer,
                  const std::optional<Target>& target) {
  fmt::print(kLine, figure, figure_text(ours), peer ? figure_text(peer->value) : "",
             peer ? peer->name : "",
             target ? target->wording + (target->met ? "" : "  MISSED") : "");
  std::fflush(stdout);
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

}  // namespace jitalloc::bench
