#include "jitalloc/config/background_thread.hpp"

#include <boost/thread/thread_only.hpp>
#include <pthread.h>

#include <csignal>

namespace jitalloc {
namespace {

// A new thread inherits its parent's mask.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t every_signal;
    sigfillset(&every_signal);
    pthread_sigmask(SIG_SETMASK, &every_signal, &callers_mask_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &callers_mask_, nullptr); }

 private:
  sigset_t callers_mask_;
};

}  // namespace

void start_background_thread(const char* name, std::function<void()> work) {
  const SignalsBlocked blocked;
  boost::thread([name, work = std::move(work)] {
    pthread_setname_np(pthread_self(), name);
    work();
  }).detach();
}

}  // namespace jitalloc
