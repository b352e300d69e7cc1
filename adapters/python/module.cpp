#include "jitalloc/adapters/python/bindings.hpp"

namespace jitalloc::python {
namespace {

// By ErrorCode.
std::array<PyObject*, static_cast<std::size_t>(ErrorCode::retry) + 1> error_types{};

void translate(const std::exception_ptr& thrown, void* /*payload*/) try {
  std::rethrow_exception(thrown);
} catch (const Error& error) {
  // A tag in the message is whatever bytes it was given as.
  const nb::object text = nb::steal(
      PyUnicode_DecodeUTF8(error.what(), std::ssize(std::string_view(error.what())), "replace"));
  PyErr_SetObject(error_types.at(static_cast<std::size_t>(error.code())), text.ptr());
}

}  // namespace

void bind_errors(nb::module_& module) {
  const auto define = [&](const std::string& name, const nb::tuple& bases) {
    const nb::object type =
        nb::steal(PyErr_NewException(("jitalloc." + name).c_str(), bases.ptr(), nullptr));
    module.attr(name.c_str()) = type;
    return type.ptr();
  };
  const nb::handle base = define("Error", nb::make_tuple(nb::handle(PyExc_RuntimeError)));
  const auto add = [&](ErrorCode code, const char* name, PyObject* kin = nullptr) {
    error_types.at(static_cast<std::size_t>(code)) =
        define(name, kin != nullptr ? nb::make_tuple(base, nb::handle(kin)) : nb::make_tuple(base));
  };
  add(ErrorCode::invalid_argument, "InvalidArgument", PyExc_ValueError);
  add(ErrorCode::out_of_memory, "OutOfMemory", PyExc_MemoryError);
  add(ErrorCode::bad_setting, "BadSetting", PyExc_ValueError);
  add(ErrorCode::device_failure, "DeviceFailure");
  add(ErrorCode::unavailable, "Unavailable");
  add(ErrorCode::lock_order, "LockOrderError");
  add(ErrorCode::timed_out, "TimedOut", PyExc_TimeoutError);
  add(ErrorCode::retry, "Retry");
  nb::register_exception_translator(translate);
}

}  // namespace jitalloc::python

NB_MODULE(_core, module) {
  using namespace jitalloc::python;
  nb::set_leak_warnings(false);  // runtimes keep their allocators until the process ends
  module.attr("version") = JITALLOC_VERSION;
  bind_errors(module);
  bind_pools(module);
  bind_allocators(module);
  bind_numpy(module);
  bind_objects(module);
}
