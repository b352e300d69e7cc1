#include "jitalloc/adapters/last_error.hpp"

#include <pthread.h>

#include <climits>
#include <cstdlib>
#include <cstring>
#include <new>

#include "jitalloc/config/error.hpp"

namespace jitalloc {
namespace {

static_assert(static_cast<int>(ErrorCode::invalid_argument) == JITALLOC_INVALID_ARGUMENT &&
              static_cast<int>(ErrorCode::out_of_memory) == JITALLOC_OUT_OF_MEMORY &&
              static_cast<int>(ErrorCode::bad_setting) == JITALLOC_BAD_SETTING &&
              static_cast<int>(ErrorCode::device_failure) == JITALLOC_DEVICE_FAILURE &&
              static_cast<int>(ErrorCode::unavailable) == JITALLOC_UNAVAILABLE &&
              static_cast<int>(ErrorCode::lock_order) == JITALLOC_LOCK_ORDER &&
              static_cast<int>(ErrorCode::timed_out) == JITALLOC_TIMED_OUT &&
              static_cast<int>(ErrorCode::retry) == JITALLOC_RETRY);

constexpr const char* kNoHostMemory = "the host has no memory left for jitalloc's records";

constinit thread_local jitalloc_status last_status = JITALLOC_OK;

// A key and not a thread-local string, since thread-local destructors may still call us and fail.
pthread_key_t message_key() {
  static const pthread_key_t key = [] {
    pthread_key_t created = PTHREAD_KEYS_MAX;  // which holds nothing, should no key be left
    pthread_key_create(&created, std::free);
    return created;
  }();
  return key;
}

jitalloc_status remember(jitalloc_status status, const char* message) noexcept {
  void* const old = pthread_getspecific(message_key());
  char* const copy = strdup(message);
  std::free(pthread_setspecific(message_key(), copy) == 0 ? old : copy);
  return last_status = status;
}

}  // namespace

jitalloc_status remember_failure() noexcept try { throw; } catch (const Error& error) {
  return remember(static_cast<jitalloc_status>(error.code()), error.what());
} catch (const std::bad_alloc&) {
  return remember(JITALLOC_OUT_OF_MEMORY, kNoHostMemory);
} catch (const std::exception& error) {
  return remember(JITALLOC_INTERNAL_ERROR, error.what());
}

}  // namespace jitalloc

[[gnu::noinline]] const char* jitalloc_last_error() {
  if (jitalloc::last_status == JITALLOC_OK) return "";
  const void* const message = pthread_getspecific(jitalloc::message_key());
  return message != nullptr ? static_cast<const char*>(message) : jitalloc::kNoHostMemory;
}

jitalloc_status jitalloc_last_status() { return jitalloc::last_status; }

void jitalloc_clear_error() { jitalloc::last_status = JITALLOC_OK; }
