#include "jitalloc/allocator/budgets/ledger.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/settings.hpp"

namespace jitalloc {
namespace {

constexpr const char* kFolder = "/dev/shm";
constexpr std::array<char, 16> kMagic{"jitalloc budget"};
constexpr std::uint32_t kLedgerVersion = 1;

std::string own_prefix() { return fmt::format("jitalloc-budget-{}-", geteuid()); }

std::string path_of(const std::string& name) {
  check_budget_name(name);
  return fmt::format("{}/{}{}", kFolder, own_prefix(), name);
}

// A limit is one word, so that it changes in one step. Its top bits check the rest.
constexpr int kLimitBits = 48;
constexpr std::uint64_t kIsShare = std::uint64_t{1} << (kLimitBits - 1);
constexpr double kStepsInPercent = 1e6;

std::uint64_t sealed(std::uint64_t word) {
  word &= (std::uint64_t{1} << kLimitBits) - 1;
  return word | (~word * 0x9e3779b97f4a7c15) >> kLimitBits << kLimitBits;
}

std::uint64_t encode(Size limit) {
  return sealed(limit.is_share() ? kIsShare | limit.of(std::size_t(100 * kStepsInPercent))
                                 : limit.of(0));
}

// The whole file, if no seat is given.
bool use_lock(const FileDescriptor& file, int command, std::optional<std::size_t> seat) {
  struct flock lock {
    .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = off_t(seat.value_or(0)),
    .l_len = seat ? 1 : 0
  };
  const bool done = fcntl(file.number(), command, &lock) == 0;
  check_call(done || errno == EAGAIN || errno == EACCES, "locking the budget's ledger");
  return command == F_OFD_GETLK ? lock.l_type != F_UNLCK : done;
}

struct stat status_of(const FileDescriptor& file) {
  struct stat status {};
  fstat(file.number(), &status);
  return status;
}

std::optional<FileDescriptor> open_own_file(const std::string& name) try {
  const int opened = open(path_of(name).c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (opened < 0 && errno == ENOENT) return std::nullopt;
  FileDescriptor file(opened, "cannot open " + path_of(name));
  if (status_of(file).st_uid != geteuid())
    throw BadSetting(path_of(name) + " is another user's; choose another name for the budget");
  return file;
} catch (const std::system_error& error) {
  throw BadSetting(error.what());
}

template <std::size_t Size>
std::string text_in(const std::array<char, Size>& letters) {
  return {letters.data(), strnlen(letters.data(), Size)};
}

}  // namespace

struct Ledger::Contents {
  std::array<char, 16> magic = kMagic;
  std::uint32_t version = kLedgerVersion;
  std::uint32_t by_first_member = 0;
  Shared limit;
  std::array<Seat, kSeats> seats;
};

Ledger::Ledger(std::string name, FileDescriptor file)
    : name_(std::move(name)), file_(std::move(file)) {
  void* const mapping =
      mmap(nullptr, sizeof(Contents), PROT_READ | PROT_WRITE, MAP_SHARED, file_.number(), 0);
  check_call(mapping != MAP_FAILED, "mapping the budget's ledger");
  // In a child, the mapping would keep its parent's lock alive.
  madvise(mapping, sizeof(Contents), MADV_DONTFORK);
  contents_ = {static_cast<Contents*>(mapping), [owner = getpid()](Contents* contents) {
                 if (owner == getpid()) munmap(contents, sizeof(Contents));
               }};
}

// The size comes first, since to read past the file's end would kill the process.
const char* Ledger::find_damage() const {
  if (!file_.is_intact()) return "has been closed by other code in this process";
  const struct stat status = status_of(file_);
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) return "is open to other users";
  if (status.st_size < off_t{offsetof(Contents, limit)} || contents_->magic != kMagic)
    return "is corrupt";
  if (contents_->version != kLedgerVersion) return "is of another version of jitalloc";
  const std::uint64_t limit = contents_->limit;
  return status.st_size != sizeof(Contents) || limit != sealed(limit) ? "is corrupt" : nullptr;
}

void Ledger::check() const {
  if (const char* const damage = find_damage()) {
    throw DeviceFailure(
        fmt::format("the ledger of the budget {0} {1}; once its jobs have ended, run: jitalloc "
                    "budget remove {0}",
                    name_, damage));
  }
}

std::optional<Ledger> Ledger::open(const std::string& name) try {
  auto file = open_own_file(name);
  if (!file) return std::nullopt;
  Ledger ledger(name, std::move(*file));
  ledger.check();
  return ledger;
} catch (const DeviceFailure& damage) {
  throw BadSetting(damage.what());
}

// It gets its name only once it is whole.
std::optional<Ledger> Ledger::create(const std::string& name, Size limit,
                                     bool by_first_member) try {
  const std::string path = path_of(name);
  FileDescriptor file(::open(kFolder, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR),
                      "cannot create " + path);
  check_call((errno = posix_fallocate(file.number(), 0, sizeof(Contents))) == 0,
             "cannot create " + path);
  Ledger ledger(name, std::move(file));
  new (ledger.contents_.get())
      Contents{.by_first_member = by_first_member, .limit = encode(limit), .seats = {}};
  const std::string nameless = fmt::format("/proc/self/fd/{}", ledger.file_.number());
  if (linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0)
    return ledger;
  check_call(errno == EEXIST, "cannot create " + path);
  return std::nullopt;
} catch (const std::system_error& error) {
  throw BadSetting(error.what());
}

std::vector<std::string> Ledger::list_names() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(kFolder)) {
    const std::string file = entry.path().filename();
    if (file.starts_with(own_prefix())) names.push_back(file.substr(own_prefix().size()));
  }
  std::ranges::sort(names);
  return names;
}

bool Ledger::remove(const std::string& name) {
  const auto file = open_own_file(name);
  if (!file) return false;
  if (!use_lock(*file, F_OFD_SETLK, std::nullopt))
    throw InvalidArgument(fmt::format("the budget {} still has members", name));
  check_call(unlink(path_of(name).c_str()) == 0, "cannot remove " + path_of(name));
  return true;
}

Size Ledger::limit() const {
  const std::uint64_t word = contents_->limit;
  const std::uint64_t amount = word & (kIsShare - 1);
  return (word & kIsShare) != 0 ? Size::percent(double(amount) / kStepsInPercent) : Size(amount);
}

void Ledger::set_limit(Size limit) const { contents_->limit = encode(limit); }

bool Ledger::was_made_by_member() const { return contents_->by_first_member != 0; }

Seat* Ledger::take_seat(const std::function<void(Seat&)>& fill) {
  std::size_t index = 0;
  while (index < kSeats && !use_lock(file_, F_OFD_SETLK, index)) ++index;
  if (status_of(file_).st_nlink == 0) return nullptr;
  if (index == kSeats)
    throw BadSetting(
        fmt::format("the budget {} has its most members, {}, or is being removed", name_, kSeats));
  Seat& seat = contents_->seats.at(index);
  if (std::uint64_t old = seat.generation; old % 2 != 0)
    seat.generation.compare_exchange_strong(old, old + 1);
  seat.claimed = seat.held = seat.plea_ends = seat.waiting_since = 0;
  seat.answered = seat.asked.load();
  fill(seat);
  ++seat.generation;
  own_seat_ = &seat;
  return &seat;
}

std::vector<Seat*> Ledger::members() const {
  std::vector<Seat*> living;
  for (std::size_t index = 0; index < kSeats; ++index) {
    Seat& seat = contents_->seats[index];
    std::uint64_t generation = seat.generation;
    if (generation % 2 == 0) continue;
    if (&seat != own_seat_ && !use_lock(file_, F_OFD_GETLK, index)) {
      // If this fails, someone else has cleared it or taken it. A new member claims after this
      // reader has, so it is the one to see the other.
      seat.generation.compare_exchange_strong(generation, generation + 1);
      continue;
    }
    if (std::max(seat.claimed.load(), seat.guaranteed) > kLargestSize)
      throw DeviceFailure(fmt::format("the ledger of the budget {} is corrupt", name_));
    living.push_back(&seat);
  }
  return living;
}

BudgetMember describe(const Seat& seat) {
  return {seat.pid,
          seat.rank >= 0 ? std::optional(seat.rank) : std::nullopt,
          text_in(seat.command),
          text_in(seat.gpu),
          seat.held,
          seat.guaranteed,
          seat.ceiling,
          pleads(seat) ? seat.wanted.load() : 0};
}

std::uint64_t ledger_time() {
  return static_cast<std::uint64_t>(
      std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
}

}  // namespace jitalloc
