// Prints figures beside their peers and their targets.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitalloc::bench {

struct Peer {
  std::string name;
  double value = 0;
};

struct Target {
  std::string wording;
  bool met = false;
};

// For figures where less is better. Empty without a peer.
std::optional<Target> times_better(double times, double ours, const std::optional<Peer>& peer);
Target at_most(double most, double ours);

void print_heading(std::string_view title);
void print_figure(std::string_view figure, double ours, const std::optional<Peer>& peer = {},
                  const std::optional<Target>& target = {});

double median(std::vector<double> values);

}  // namespace jitalloc::bench
