#include "jitalloc/gpu/cuda_driver.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "jitalloc/config/error.hpp"
#include "jitalloc/gpu/driver_library.hpp"
#include "jitalloc/gpu/driver_state.hpp"

namespace jitalloc {
namespace {

// These outlast the call that met them. They come from a kernel or from the hardware.
bool is_sticky(CUresult result) {
  constexpr std::array kCodes{226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};
  return std::ranges::find(kCodes, static_cast<int>(result)) != kCodes.end();
}

template <class Function>
bool resolve(PFN_cuGetProcAddress_v12000 lookup, const char* name, int version,
             Function& function) {
  void* address = nullptr;
  // The flag fixes the meaning of the null stream. A missing call is a success with no address.
  if (lookup(name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr) != CUDA_SUCCESS) {
    return false;
  }
  function = reinterpret_cast<Function>(address);
  return function != nullptr;
}

[[noreturn]] void lacks(const char* call) {
  throw DeviceFailure(fmt::format(
      "the CUDA driver lacks {}; jitalloc needs a driver for CUDA 12.0 or later", call));
}

}  // namespace

std::optional<CudaDriver> CudaDriver::open() {
  void* const library = open_driver_library();
  if (library == nullptr) return std::nullopt;
  const auto lookup =
      reinterpret_cast<PFN_cuGetProcAddress_v12000>(dlsym(library, "cuGetProcAddress_v2"));
  if (lookup == nullptr) lacks("cuGetProcAddress_v2");

  require_driver();
  CudaDriver driver;
#define JITALLOC_RESOLVE_CALL(name, version, member) \
  if (!resolve(lookup, #name, version, driver.member)) lacks(#name);
  JITALLOC_CUDA_CALLS(JITALLOC_RESOLVE_CALL)
#undef JITALLOC_RESOLVE_CALL
  resolve(lookup, "cuCtxRecordEvent", 12050, driver.context_record);

  const CUresult started = driver.init(0);
  if (started == CUDA_ERROR_NO_DEVICE) return std::nullopt;
  driver.check(started, "cuInit");
  mark_driver_used();
  return driver;
}

bool CudaDriver::fits(CUresult result, const char* call) const {
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return false;
  check(result, call);
  return true;
}

void CudaDriver::fail(CUresult result, const char* call) const {
  const char* name = nullptr;
  const char* meaning = nullptr;
  error_name(result, &name);
  error_string(result, &meaning);
  throw DeviceFailure(fmt::format(
      "{} failed with {} ({}): {}{}", call, name != nullptr ? name : "an unknown error",
      static_cast<int>(result), meaning != nullptr ? meaning : "no description",
      is_sticky(result) ? ". Earlier work faulted on the GPU; this is not a lack of memory, and "
                          "the process must restart"
                        : ""));
}

ContextScope::ContextScope(const CudaDriver& driver, CUcontext context) : driver_(driver) {
  driver_.check(driver_.context_current(&previous_), "cuCtxGetCurrent");
  if (previous_ == context) return;
  driver_.check(driver_.context_set(context), "cuCtxSetCurrent");
  switched_ = true;
}

ContextScope::~ContextScope() {
  if (switched_) driver_.context_set(previous_);
}

DriverScope::DriverScope(const CudaDriver& driver, CUcontext context)
    : driver_(driver), context_(driver, context) {
  driver_.check(driver_.swap_capture_mode(&mode_), "cuThreadExchangeStreamCaptureMode");
}

DriverScope::~DriverScope() { driver_.swap_capture_mode(&mode_); }

}  // namespace jitalloc
