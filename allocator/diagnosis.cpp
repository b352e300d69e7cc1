#include "jitalloc/allocator/diagnosis.hpp"

#include <fmt/core.h>

#include "jitalloc/config/text.hpp"
#include "jitalloc/config/units.hpp"

namespace jitalloc {

std::string describe_tag(const std::string& name) {
  return name.empty() ? "untagged" : quote(name);
}

std::string describe(const Verdict& verdict) {
  const std::string bytes = format_bytes(verdict.bytes);
  if (verdict.cause == Cause::growth) {
    return fmt::format(
        "The cause is steady growth {}: at least {} piled up while other blocks came and went, as "
        "in a leak.",
        verdict.tag.empty() ? "of untagged blocks" : "under the tag " + quote(verdict.tag), bytes);
  }
  if (verdict.cause == Cause::trapped) {
    return fmt::format("The cause is trapped bytes: scattered live blocks keep {} from use.",
                       bytes);
  }
  if (verdict.cause == Cause::outside) {
    return fmt::format("The cause is memory outside the pool, which takes {} from it.", bytes);
  }
  return fmt::format("The cause is demand: the request and what is in use come to {}.", bytes);
}

}  // namespace jitalloc
