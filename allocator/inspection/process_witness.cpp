#include "jitalloc/allocator/inspection/process_witness.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <mutex>

#include "jitalloc/allocator/best_effort.hpp"
#include "jitalloc/allocator/endpoint.hpp"
#include "jitalloc/allocator/inspection/dump_files.hpp"
#include "jitalloc/config/text.hpp"

namespace jitalloc {

ProcessWitness::ProcessWitness(const Settings& settings, Dump (*take_dump)())
    : settings_(settings), take_dump_(take_dump) {}

void ProcessWitness::attend() noexcept {
  if (settings_.inspection == Switch::off || dump_endpoint.is_open()) return;
  best_effort("opening the socket for dumps", [this] {
    dump_endpoint.open(
        [this](const FileDescriptor& client) { client.write(to_json(take_dump_())); });
  });
}

ProcessWitness::Archive& ProcessWitness::own_archive() {
  for (Archive* known = archive_;;) {
    if (known != nullptr && known->pid == getpid()) return *known;
    std::unique_ptr<Archive> fresh(new Archive{getpid()});
    if (archive_.compare_exchange_strong(known, fresh.get())) return *fresh.release();
  }
}

// Frameworks provoke refusals to search for a batch size, so the first may not be the one that
// matters, and there may be thousands.
std::string ProcessWitness::keep_evidence(const Failure& failure) try {
  if (!settings_.dump_folder) return "";
  Archive& archive = own_archive();
  const std::lock_guard lock(archive.mutex);
  if (time_now() < archive.next_save)
    return " For a dump from a moment ago, run: jitalloc dump " + printable(archive.last_file);
  Dump dump = take_dump_();
  dump.failure = failure;
  archive.last_file =
      save_refusal(*settings_.dump_folder, archive.last_file.empty(), to_json(dump));
  archive.next_save = time_now() + std::chrono::seconds(1);
  return fmt::format(" For more, run: jitalloc dump {}", printable(archive.last_file));
} catch (const std::system_error& error) {
  return fmt::format(" No dump was saved: {}.", error.what());
}

}  // namespace jitalloc
