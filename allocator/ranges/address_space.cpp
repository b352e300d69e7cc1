#include "jitalloc/allocator/ranges/address_space.hpp"

#include <fmt/core.h>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

constexpr std::size_t kSpread = 8;
constexpr std::size_t kFewestAddresses = 1 * GiB;
constexpr std::size_t kZoneShares = 4;  // of which the small zone has one

Range reserve_span(Device& device, std::size_t most_bytes) {
  const std::size_t unit = kZoneShares * device.info().granule;
  // A process under `ulimit -v` or a sanitizer has fewer addresses to give.
  for (std::size_t wanted = std::max(most_bytes * kSpread, kFewestAddresses);
       wanted >= kFewestAddresses; wanted /= 2) {
    const std::size_t bytes = round_up(wanted, unit);
    const auto start = device.reserve_addresses(bytes);
    if (start && (*start + bytes) >> kAddressBits == 0) return {*start, bytes};
    if (start) device.free_addresses(*start, bytes);
  }
  throw DeviceFailure(fmt::format("cannot reserve even {} of addresses on device {}",
                                  format_bytes(kFewestAddresses), device.info().ordinal));
}

}  // namespace

AddressSpace::AddressSpace(Device& device, std::size_t most_bytes) : device_(device) {
  const Range whole = reserve_span(device, most_bytes);
  geometry_ = {whole, whole.start + whole.bytes / kZoneShares};
  vacate(Range::between(whole.start, geometry_.large_start));
  vacate(Range::between(geometry_.large_start, whole.end()));
}

AddressSpace::~AddressSpace() {
  best_effort("returning addresses",
              [this] { device_.free_addresses(geometry_.whole.start, geometry_.whole.bytes); });
}

}  // namespace jitalloc
