// Shows the process's own pools: on its socket, and in a file when one refuses a request.
#pragma once

#include <atomic>

#include "jitalloc/allocator/inspection/dump.hpp"
#include "jitalloc/allocator/witness.hpp"
#include "jitalloc/config/settings.hpp"
#include "jitalloc/locking/mutex.hpp"

namespace jitalloc {

// It is never destroyed.
class ProcessWitness final : public Witness {
 public:
  ProcessWitness(const Settings& settings, Dump (*take_dump)());

  void attend() noexcept override;
  std::string keep_evidence(const Failure& failure) override;

 private:
  // A forked child starts a new one, and so never meets its parent's lock.
  struct Archive {
    const int pid;
    Mutex mutex{"saving a dump"};
    Deadline next_save{};
    std::string last_file;
  };

  Archive& own_archive();

  const Settings settings_;
  Dump (*const take_dump_)();
  std::atomic<Archive*> archive_{nullptr};
};

}  // namespace jitalloc
