#include "jitalloc/allocator/paths/refusal.hpp"

#include <fmt/format.h>

#include "jitalloc/allocator/analysis/holders.hpp"
#include "jitalloc/allocator/analysis/verdict.hpp"
#include "jitalloc/config/text.hpp"

namespace jitalloc {
namespace {

std::string describe_holders(const std::vector<Holder>& tags) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<std::string> parts;
  for (const Holder& tag : std::span(tags).first(std::min(tags.size(), kMostNamed))) {
    parts.push_back(fmt::format("{} with {} in {}", describe_tag(tag.name), format_bytes(tag.bytes),
                                count_of(tag.blocks, "block")));
  }
  return parts.empty() ? "" : fmt::format(" Top holders: {}.", fmt::join(parts, ", "));
}

}  // namespace

OutOfMemory refusal_of(PoolState& pool, const Request& request, Refusal why,
                       Statistics statistics) {
  OutOfMemory refusal(request.bytes, why, std::move(statistics));
  if (request.scope.will_retry || why == Refusal::cancelled) return refusal;
  if (pool.recorder) pool.recorder->note(Action::refuse, 0, request.bytes, request.stream);
  return explain(pool, refusal);
}

OutOfMemory explain(PoolState& pool, const OutOfMemory& refusal) {
  const Statistics& statistics = refusal.statistics();
  const Survey survey = take_survey(pool, time_now() + std::chrono::seconds(1));
  Failure failure{statistics.device, refusal.requested_bytes(),
                  statistics.shortfall(refusal.requested_bytes()),
                  judge(refusal.requested_bytes(), statistics, survey)};
  failure.message = fmt::format("{} {}{}", refusal.what(), describe(failure.verdict),
                                describe_holders(rank_holders(survey).tags));
  ++pool.refusals;
  if (pool.recorder) pool.recorder->flush();  // the process may be about to die
  const std::string evidence = pool.witness != nullptr ? pool.witness->keep_evidence(failure) : "";
  return {refusal, failure.verdict, failure.message + evidence};
}

}  // namespace jitalloc
