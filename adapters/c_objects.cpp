// The C interface's tracked objects.
#include "jitalloc/adapters/c_types.hpp"
#include "jitalloc/adapters/last_error.hpp"
#include "jitalloc/allocator/runtime.hpp"

using namespace jitalloc;

struct jitalloc_access {
  Access only;
  std::vector<Access> several;
};

struct jitalloc_pin {
  Pin pin;
};

namespace {

AccessMode to_mode(int mode) {
  if (mode < JITALLOC_READ || mode > JITALLOC_OVERWRITE)
    throw InvalidArgument("a mode is JITALLOC_READ, JITALLOC_WRITE or JITALLOC_OVERWRITE");
  return static_cast<AccessMode>(mode);
}

// `view` is where the operand's view is kept, if it has one.
Operand to_operand(const jitalloc_operand& given, std::optional<Shape>& view) {
  Operand operand(ObjectId{given.object}, to_mode(given.mode));
  if (given.view != nullptr) operand.view = &view.emplace(to_shape(*given.view));
  return operand;
}

Access access_one(jitalloc_operand& given, Side side, Deadline deadline) {
  std::optional<Shape> view;
  Access access = objects().access(to_operand(given, view), side, deadline);
  given.data = access.data();
  return access;
}

std::vector<Access> access_several(std::span<jitalloc_operand> given, Side side,
                                   Deadline deadline) {
  std::vector<std::optional<Shape>> views(given.size());
  std::vector<Operand> operands;
  for (std::size_t i = 0; i < given.size(); ++i) operands.push_back(to_operand(given[i], views[i]));
  std::vector<Access> accesses = objects().prepare(operands, side, deadline);
  for (std::size_t i = 0; i < given.size(); ++i) given[i].data = accesses[i].data();
  return accesses;
}

}  // namespace

jitalloc_status jitalloc_object_create(const jitalloc_shape* shape, jitalloc_object* object) {
  return status_of([&] {
    jitalloc_object& result = required(object, "object");
    result = static_cast<jitalloc_object>(objects().create(to_shape(required(shape, "shape"))));
  });
}

jitalloc_status jitalloc_object_adopt(void* buffer, const jitalloc_shape* shape, int device,
                                      CUstream stream, void (*on_release)(void* context),
                                      void* context, jitalloc_object* object) {
  return status_of([&] {
    jitalloc_object& result = required(object, "object");
    const auto callback =
        on_release != nullptr ? [=] { on_release(context); } : std::function<void()>();
    result = static_cast<jitalloc_object>(
        objects().adopt(buffer, to_shape(required(shape, "shape")), {device, stream}, callback));
  });
}

jitalloc_status jitalloc_object_destroy(jitalloc_object object) {
  return status_of([&] { objects().destroy(ObjectId{object}); });
}

jitalloc_access* jitalloc_access_begin(jitalloc_operand* operands, size_t count, int device,
                                       CUstream stream, int64_t timeout_ms) {
  return pointer_from([&] {
    const std::span given(count != 0 ? &required(operands, "operands") : nullptr, count);
    auto access = std::make_unique<jitalloc_access>();
    if (count == 1) {
      access->only = access_one(given[0], {device, stream}, deadline_after(timeout_ms));
    } else {
      access->several = access_several(given, {device, stream}, deadline_after(timeout_ms));
    }
    return access.release();
  });
}

void jitalloc_access_end(jitalloc_access* access) { delete access; }

jitalloc_status jitalloc_object_prefetch(jitalloc_object object, int device, CUstream stream) {
  return status_of([&] { objects().prefetch(ObjectId{object}, {device, stream}); });
}

jitalloc_pin* jitalloc_object_pin(jitalloc_object object, int device, CUstream stream,
                                  void** data) {
  return pointer_from([&] {
    auto* const pin = new jitalloc_pin{objects().pin(ObjectId{object}, {device, stream})};
    if (data != nullptr) *data = pin->pin.data();
    return pin;
  });
}

void jitalloc_pin_release(jitalloc_pin* pin) { delete pin; }

jitalloc_status jitalloc_object_placement(jitalloc_object object, jitalloc_placement* placement) {
  return status_of([&] {
    const Placement now = objects().placement(ObjectId{object});
    required(placement, "placement") = {now.on_host, now.on_device, now.device, now.is_external};
  });
}

jitalloc_status jitalloc_get_object_statistics(jitalloc_object_statistics* statistics) {
  return status_of([&] {
    const ObjectStatistics now = objects().statistics();
    required(statistics, "statistics") = {
        now.objects,        now.host_bytes,       now.device_bytes, now.external_bytes,
        now.uploaded_bytes, now.downloaded_bytes, now.spills,       {}};
  });
}
