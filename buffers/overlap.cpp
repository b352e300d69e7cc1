#include "jitalloc/buffers/overlap.hpp"

#include <boost/container/static_vector.hpp>

#include <algorithm>
#include <numeric>

namespace jitalloc {
namespace {

// Asks whether a number is a sum of steps, each of which may be taken a limited number of times.
class StepSum {
 public:
  void allow(std::int64_t step, std::int64_t most_times) {
    if (step == 0 || most_times == 0) return;
    const auto place = std::ranges::lower_bound(terms_, step, {}, &Term::step);
    if (place != terms_.end() && place->step == step) {
      place->most_times += most_times;
    } else {
      terms_.insert(place, {step, most_times});
    }
  }

  void allow_bytes_of(const Shape& shape) {
    allow(1, shape.type().bytes - 1);
    for (const auto [extent, stride] : shape.dimensions())
      allow(std::abs(stride) * shape.type().bytes, extent - 1);
  }

  bool reaches(std::int64_t sum) {
    std::int64_t reach = 0;
    std::int64_t divisor = 0;
    for (Term& term : terms_) {
      term.shorter_reach = reach;
      term.divisor = divisor = std::gcd(divisor, term.step);
      reach += term.step * term.most_times;
    }
    return sum >= 0 && sum <= reach && search(terms_.size(), sum);
  }

 private:
  struct Term {
    std::int64_t step;
    std::int64_t most_times;
    std::int64_t shorter_reach = 0;  // of all the shorter steps
    std::int64_t divisor = 0;        // of this step and those
  };

  // Longest step first. In views of one array, each leaves only a choice or two.
  bool search(std::size_t terms, std::int64_t sum) {
    if (terms == 0) return sum == 0;
    const Term& term = terms_[terms - 1];
    if (sum % term.divisor != 0) return false;
    const std::int64_t fewest =
        std::max<std::int64_t>(sum - term.shorter_reach + term.step - 1, 0) / term.step;
    for (std::int64_t times = std::min(term.most_times, sum / term.step); times >= fewest;
         --times) {
      if (--patience_ < 0 || search(terms - 1, sum - times * term.step)) return true;
    }
    return false;
  }

  boost::container::static_vector<Term, 2 * kMostDimensions + 1> terms_;
  int patience_ = 100'000;
};

// The usual case: each stride clears all that the shorter ones reach.
bool strides_nest(const Shape& shape) {
  const auto all = shape.dimensions();
  return std::ranges::all_of(all, [&](const Dimension& outer) {
    std::int64_t reach = 0;
    for (const Dimension& inner : all) {
      if (&inner != &outer && std::abs(inner.stride) <= std::abs(outer.stride))
        reach += std::abs(inner.stride) * (inner.extent - 1);
    }
    return outer.extent == 1 || std::abs(outer.stride) > reach;
  });
}

}  // namespace

bool overlap(const Shape& one, const Shape& other, std::int64_t distance) {
  if (one.element_count() == 0 || other.element_count() == 0) return false;
  // They meet if steps up from the one's first byte and down from the other's last close the gap.
  const std::int64_t gap =
      distance + static_cast<std::int64_t>(other.end_byte() - 1 - one.first_byte());
  if (gap < 0 || distance + static_cast<std::int64_t>(other.first_byte()) >=
                     static_cast<std::int64_t>(one.end_byte()))
    return false;
  StepSum steps;
  steps.allow_bytes_of(one);
  steps.allow_bytes_of(other);
  return steps.reaches(gap);
}

bool overlaps_itself(const Shape& shape) {
  if (shape.element_count() == 0 || strides_nest(shape)) return false;
  // Two indices first differ in some dimension, by 1 or more. Later ones differ by anything.
  for (auto rest = shape.dimensions(); !rest.empty(); rest = rest.subspan(1)) {
    if (rest.front().extent == 1) continue;
    StepSum steps;
    steps.allow(std::abs(rest.front().stride), rest.front().extent - 2);
    std::int64_t sum = -std::abs(rest.front().stride);
    for (const auto [extent, stride] : rest.subspan(1)) {
      steps.allow(std::abs(stride), 2 * (extent - 1));
      sum += std::abs(stride) * (extent - 1);
    }
    if (steps.reaches(sum)) return true;
  }
  return false;
}

}  // namespace jitalloc
