#include "jitalloc/allocator/budgets/membership.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/identity.hpp"

namespace jitalloc {
namespace {

Ledger open_or_create(const Settings& settings) {
  for (;;) {
    if (auto known = Ledger::open(*settings.budget)) return std::move(*known);
    if (auto made = Ledger::create(*settings.budget,
                                   settings.budget_limit.value_or(Size::percent(100)), true))
      return std::move(*made);
  }
}

// A budget that an earlier run left behind is as good as new.
void apply_own_limit(const Ledger& ledger, Size limit, std::size_t capacity) {
  if (ledger.was_made_by_member() && ledger.members().empty()) return ledger.set_limit(limit);
  if (limit.of(capacity) == ledger.limit().of(capacity)) return;
  log(LogLevel::warning, fmt::format("the budget {0} keeps its limit of {1}; to change it, run: "
                                     "jitalloc budget resize {0} SIZE",
                                     ledger.name(), ledger.limit().to_string()));
}

template <std::size_t Size>
std::array<char, Size> fixed_text(const std::string& text) {
  std::array<char, Size> letters{};
  text.copy(letters.data(), Size - 1);
  return letters;
}

std::vector<Seat*> others_on_gpu(const Ledger& ledger, const Seat& own) {
  std::vector<Seat*> others = ledger.members();
  std::erase_if(others, [&](const Seat* other) { return other == &own || other->gpu != own.gpu; });
  return others;
}

}  // namespace

Membership::Membership(Device& device, const Settings& settings)
    : capacity_(device.info().capacity) {
  const std::string gpu = device.physical_name();
  while (seat_ == nullptr) {
    ledger_ = open_or_create(settings);
    if (settings.budget_limit) apply_own_limit(*ledger_, *settings.budget_limit, capacity_);
    seat_ = ledger_->take_seat([&](Seat& seat) {
      seat.pid = getpid();
      seat.rank = process_rank().value_or(-1);
      seat.guaranteed = round_up(settings.guarantee.of(capacity_), device.info().granule);
      seat.gpu = fixed_text<sizeof seat.gpu>(gpu);
      seat.command = fixed_text<sizeof seat.command>(command_line());
      seat.ceiling = settings.limit.of(capacity_);
    });
  }
  std::size_t guarantees = seat_->guaranteed;
  for (const Seat* other : neighbours()) guarantees += other->guaranteed;
  if (seat_->guaranteed != 0 && guarantees > limit()) {
    throw BadSetting(
        fmt::format("guarantee: with this one, the budget {} would guarantee {} of its {}",
                    ledger_->name(), format_bytes(guarantees), format_bytes(limit())));
  }
}

Seat& Membership::seat() const {
  ledger_->check();
  return *seat_;
}

std::size_t Membership::limit() const {
  ledger_->check();
  return ledger_->limit().of(capacity_);
}

std::vector<Seat*> Membership::neighbours() const { return others_on_gpu(*ledger_, seat()); }

// The caller has checked the ledger.
std::int64_t Membership::room_beyond(std::size_t own_bytes) const {
  auto after_holdings = static_cast<std::int64_t>(ledger_->limit().of(capacity_));
  std::int64_t after_guarantees = after_holdings;
  for (const Seat* other : others_on_gpu(*ledger_, *seat_)) {
    const std::uint64_t claimed = other->claimed;
    after_holdings -= std::int64_t(claimed);
    after_guarantees -= std::int64_t(std::max(claimed, other->guaranteed));
  }
  return std::min(after_holdings, std::max(after_guarantees, std::int64_t(seat_->guaranteed))) -
         std::int64_t(own_bytes);
}

std::int64_t Membership::room() const { return room_beyond(seat().held); }

// It states its claim, and only then reads the others'. So of two that race, at least one sees the
// other. Both may, and give way; the caller looks again.
bool Membership::try_to_hold(std::size_t bytes) {
  seat().claimed = bytes;
  const bool fits = room_beyond(bytes) >= 0;
  fits ? seat_->held = bytes : seat_->claimed = seat_->held.load();
  return fits;
}

void Membership::hold_only(std::size_t bytes) noexcept {
  if (!ledger_->is_sound()) return;
  seat_->held = bytes;
  seat_->claimed = bytes;
}

BudgetView Membership::view() const {
  BudgetView view{
      ledger_->name(), limit(), std::size_t(std::max<std::int64_t>(room(), 0)), {describe(seat())}};
  for (const Seat* other : neighbours()) view.members.push_back(describe(*other));
  std::ranges::stable_sort(view.members, std::greater{}, &BudgetMember::held_bytes);
  return view;
}

void Membership::leave_after_fork() noexcept {
  ledger_->close();
  seat_ = nullptr;
}

}  // namespace jitalloc
