// The parts of jitalloc._core, and what they share.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "jitalloc/jitalloc.hpp"

namespace jitalloc::python {

namespace nb = nanobind;

void bind_errors(nb::module_& module);
void bind_pools(nb::module_& module);
void bind_allocators(nb::module_& module);
void bind_numpy(nb::module_& module);
void bind_objects(nb::module_& module);

// For a call that may wait for the driver.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// How long a wait goes between looks for Ctrl-C.
inline constexpr std::chrono::milliseconds kSignalLook(50);

// None waits for ever.
inline Deadline deadline_in(std::optional<double> seconds) {
  if (seconds && !(*seconds >= 0))
    throw InvalidArgument("a timeout is a number of seconds from 0 up, or None");
  if (!seconds || *seconds > 1e9) return kNever;
  return time_now() +
         std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(*seconds));
}

inline void raise_if_signalled() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

inline Stream to_stream(std::uintptr_t handle) { return reinterpret_cast<Stream>(handle); }

}  // namespace jitalloc::python
