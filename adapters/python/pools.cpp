// Limits, statistics, tags and reservations.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>

#include "jitalloc/adapters/python/waiting.hpp"

namespace jitalloc::python {
namespace {

using namespace nb::literals;
using Amount = std::variant<std::size_t, std::string>;

std::size_t bytes_in(const Amount& amount, const Pool& memory) {
  const auto* const bytes = std::get_if<std::size_t>(&amount);
  return bytes != nullptr ? std::min(*bytes, kLargestSize)
                          : parse_size(std::get<std::string>(amount)).of(memory.device().capacity);
}

Arena reserve(const Amount& size, int device, std::optional<double> timeout,
              const std::string& name) {
  Pool& memory = pool(device);
  const std::size_t bytes = bytes_in(size, memory);
  const Deadline deadline = deadline_in(timeout);
  return interruptibly([&memory, bytes, timeout, deadline, name](const std::stop_token& stop) {
    return timeout == 0.0 ? memory.reserve(bytes, name)
                          : memory.reserve_until(bytes, deadline, stop, name);
  });
}

std::size_t trim(int device, const std::optional<Amount>& size) {
  Pool& memory = pool(device);
  return interruptibly([&memory, bytes = size ? bytes_in(*size, memory) : Pool::kAll](
                           const std::stop_token&) { return memory.trim(bytes); });
}

void bind_statistics(nb::module_& module) {
  nb::class_<Statistics> statistics(module, "Statistics", "Where every byte of a pool's limit is.");
  for (const Category& part : kCategories)
    statistics.def_ro((part.key + std::string("_bytes")).c_str(), part.bytes);
  statistics.def_ro("limit_bytes", &Statistics::limit_bytes)
      .def_ro("physical_bytes", &Statistics::physical_bytes)
      .def_ro("live_blocks", &Statistics::live_blocks)
      .def_ro("peak_live_bytes", &Statistics::peak_live_bytes)
      .def_ro("peak_physical_bytes", &Statistics::peak_physical_bytes)
      .def_ro("allocations", &Statistics::allocations)
      .def_prop_ro("obtainable_bytes", &Statistics::obtainable_bytes)
      .def_ro("refusals", &Statistics::refusals)
      .def("__repr__", [](const Statistics& pool) {
        std::string text = "<Statistics of " + name_of_device(pool.device) + ": limit " +
                           format_bytes(pool.limit_bytes);
        for (const Category& part : kCategories)
          text.append(", ").append(part.key).append(" ").append(format_bytes(pool.*part.bytes));
        return text + ">";
      });
  module.def(
      "statistics", [](int device) { return pool(device).statistics(); }, "device"_a = 0,
      WithoutGil());
  module.def(
      "reset_peaks", [](int device) { pool(device).reset_peaks(); }, "device"_a = 0, WithoutGil());
  module.def(
      "dump_json", [] { return to_json(take_dump()); }, WithoutGil());
  module.def("save_dump", save_dump, "path"_a, WithoutGil());
}

}  // namespace

void bind_pools(nb::module_& module) {
  bind_statistics(module);
  module.def(
      "device_count", [] { return hardware().devices; }, WithoutGil());
  module.def("cpu_device", device_for_cpu,
             "The device that CPU arrays go to: 0 where there is no GPU, and otherwise -1.");
  module.def("may_have_gpu", [] { return device_for_cpu() != 0; });
  module.def(
      "set_limit",
      [](const Amount& size, int device) { pool(device).set_limit(bytes_in(size, pool(device))); },
      "size"_a, "device"_a = 0, WithoutGil(), "Takes bytes, or text such as '8GiB' or '80%'.");
  module.def("trim", trim, "device"_a = 0, "size"_a = nb::none(),
             "Gives idle pages back to the driver, and returns their bytes.");

  module.def(
      "tag_named", [](const std::string& name) { return tag_named(name); }, "name"_a);
  module.def(
      "swap_tag",
      [](TagId tag) {
        std::ignore = name_of_tag(tag);  // throws for an unknown one
        return swap_tag(tag);
      },
      "tag"_a);
  module.def("make_sleepable", make_sleepable, "tag"_a);
  module.def(
      "sleep",
      [](const std::string& tag, int device, bool keep) {
        return interruptibly([=](const std::stop_token&) {
          return sleep(device, tag, keep ? Contents::keep : Contents::discard);
        });
      },
      "tag"_a, "device"_a = 0, nb::kw_only(), "keep"_a = true,
      "Gives up the tag's pages, and returns their bytes. Its tensors must not be used until "
      "`wake`.");
  module.def(
      "wake",
      [](const std::string& tag, int device) {
        interruptibly([=](const std::stop_token&) { wake(device, tag); });
      },
      "tag"_a, "device"_a = 0,
      "Brings them back at the same addresses. After a failure it can be called again.");
  nb::class_<Arena>(module, "Arena").def_prop_ro("id", &Arena::id);
  module.def("reserve", reserve, "size"_a, "device"_a, "timeout"_a.none(), "name"_a);
  module.def(
      "swap_arena", [](ArenaId arena) { return std::exchange(thread_scope.arena, arena); },
      "arena"_a);
}

}  // namespace jitalloc::python
