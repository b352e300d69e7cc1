#include "jitalloc/allocator/pages/budget.hpp"

#include <algorithm>

namespace jitalloc {

Budget::Budget(Device& device, const Settings& settings)
    : device_(device),
      membership_(settings.budget ? std::make_unique<Membership>(device, settings) : nullptr),
      own_limit_(settings.limit.of(device.info().capacity)),
      room_(settings.room.of(device.info().capacity)) {
  if (settings.process_limit) process_limit_ = settings.process_limit->of(device.info().capacity);
  set_limit(own_limit_);
}

void Budget::set_limit(std::size_t bytes) {
  own_limit_ = bytes;
  std::size_t capped =
      process_limit_ ? std::min(bytes, less_or_zero(*process_limit_, outside_.value_or(0))) : bytes;
  if (const Membership* const member = membership())
    member->seat().ceiling = capped = std::min(capped, member->limit());
  if (capped != limit()) semaphore_.resize(capped);
}

void Budget::measure_outside(std::size_t physical_bytes) {
  const auto total = device_.bytes_held_by_process();
  outside_ = total ? std::optional(less_or_zero(*total, physical_bytes)) : std::nullopt;
  if (!total && !std::exchange(warned_, true)) {
    log(LogLevel::warning,
        "process_limit is set, but NVML does not show what this process holds outside the pool; "
        "the cap applies to the pool alone");
  }
}

Supply Budget::measure(std::size_t physical_bytes) {
  const Membership* const member = membership();
  if (process_limit_) measure_outside(physical_bytes);
  if (process_limit_ || member != nullptr) set_limit(own_limit_);
  const auto shared_room = member != nullptr ? member->room() : std::int64_t{kLargestSize};
  const std::optional<std::size_t> measured = device_.free_bytes();
  if (measured) within_reach_ = physical_bytes + *measured;
  const std::size_t granule = device_.info().granule;
  const std::size_t free = measured.value_or(kLargestSize);
  const std::size_t unspent = std::min<std::size_t>(semaphore_.available() + prepaid_.units(),
                                                    std::max<std::int64_t>(shared_room, 0));
  return {
      .ceiling = std::min(limit(), physical_bytes + free),
      .growth = round_down(std::min(unspent, free), granule),
      .easy_growth = round_down(std::min(unspent, less_or_zero(free, room_)), granule),
      .owed =
          std::max<std::size_t>({less_or_zero(physical_bytes, limit()), less_or_zero(room_, free),
                                 std::size_t(std::max<std::int64_t>(-shared_room, 0))}),
  };
}

std::optional<Semaphore::Reservation> Budget::pay(std::size_t bytes) {
  const std::size_t covered = std::min(bytes, prepaid_.units());
  auto units = semaphore_.try_acquire_out_of_turn(bytes - covered);
  if (units) units->merge(prepaid_.split(covered));
  return units;
}

}  // namespace jitalloc
