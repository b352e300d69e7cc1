// One figure of every contender on every trace. Less is better in all of them.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "jitalloc/tools/bench/report.hpp"

namespace jitalloc::bench {

class Scoreboard {
 public:
  using Summary = double (*)(std::vector<double>);
  static double worst(std::vector<double> values) { return *std::ranges::max_element(values); }

  void add(const std::string& contender, double value) { values_[contender].push_back(value); }

  [[nodiscard]] double ours(Summary summary) const { return summary(values_.at("jitalloc")); }

  [[nodiscard]] std::optional<Peer> peer(const std::string& name, Summary summary) const {
    if (!values_.contains(name)) return std::nullopt;
    return Peer{name, summary(values_.at(name))};
  }

  template <class Summarise>
  [[nodiscard]] std::optional<Peer> best_peer(Summarise summary) const {
    std::optional<Peer> best;
    for (const auto& [name, values] : values_) {
      if (name != "jitalloc" && (!best || summary(values) < best->value))
        best = {name, summary(values)};
    }
    return best;
  }

  [[nodiscard]] double ours_on(std::size_t trace) const { return values_.at("jitalloc").at(trace); }

  void print(const std::string& figure, const std::vector<std::string>& traces) const {
    fmt::print("\n{:<30}", figure);
    for (const auto& [name, values] : values_) fmt::print("{:>18}", name);
    for (std::size_t row = 0; row <= traces.size(); ++row) {
      fmt::print("\n  {:<28}", row < traces.size() ? traces[row] : "median");
      for (const auto& [name, values] : values_)
        fmt::print("{:>18.2f}", row < traces.size() ? values[row] : median(values));
    }
    fmt::print("\n");
  }

 private:
  std::map<std::string, std::vector<double>> values_;
};

}  // namespace jitalloc::bench
