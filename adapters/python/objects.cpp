// Tracked objects, with DLPack for the way in and out.
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "jitalloc/adapters/python/bindings.hpp"
#include "jitalloc/gpu/event.hpp"

namespace jitalloc::python {
namespace {

using namespace nb::literals;
using Extents = std::vector<std::int64_t>;

bool is_on_gpu(Side side) {
  return side.device != kHostMemory && pool(side.device).device().is_gpu;
}

// An access, and the tensors that were made from it.
class Window {
 public:
  Window(Access access, ObjectId object, const Shape& view, Side side)
      : access_(std::move(access)), view_(view), side_(side), is_on_gpu_(is_on_gpu(side)) {
    if (is_on_gpu_ && !objects().placement(object).is_external)
      block_ = access_.data<std::byte>() - view.offset() * view.type().bytes;
  }
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window() {
    if (thread_ == this_thread()) best_effort("ending a view", [this] { close(); });
    // Only its own thread could release it.
    if (*is_open_) new (std::nothrow) Access(std::move(access_));
  }

  [[nodiscard]] std::tuple<int, int> dlpack_device() const {
    return is_on_gpu_ ? std::tuple(nb::device::cuda::value, side_.device)
                      : std::tuple(nb::device::cpu::value, 0);
  }

  // The consumer's stream follows the view's, and the view's follows it again at the end.
  nb::ndarray<nb::array_api> lend(std::optional<std::uintptr_t> consumer) {
    if (!*is_open_) throw InvalidArgument("the view's with block has ended");
    const bool is_same = consumer && std::max(*consumer, kLegacyStreamHandle) ==
                                         std::max(handle_of(side_.stream), kLegacyStreamHandle);
    if (is_on_gpu_ && consumer && !is_same) {
      order_after(pool(side_.device).hardware(), to_stream(*consumer), side_.stream);
      consumers_.push_back(to_stream(*consumer));
    }
    std::vector<std::size_t> extents;
    Extents strides;
    for (const Dimension& dimension : view_.dimensions()) {
      extents.push_back(dimension.extent);
      strides.push_back(dimension.stride);
    }
    const nb::capsule owner(new Loan{access_.pin(), is_open_, block_, side_.device},
                            [](void* loan) noexcept { delete static_cast<Loan*>(loan); });
    const nb::dlpack::dtype type{static_cast<std::uint8_t>(view_.type().kind),
                                 static_cast<std::uint8_t>(8 * view_.type().bytes), 1};
    const auto [device_type, device] = dlpack_device();
    return {access_.data(), extents.size(), extents.data(), owner,
            strides.data(), type,           device_type,    device};
  }

  void close() {
    if (!*is_open_) return;
    if (thread_ != this_thread())
      throw InvalidArgument("a view must end in the thread that began it");
    *is_open_ = false;
    const Access ends_at_last = std::move(access_);
    for (Stream consumer : consumers_)
      order_after(pool(side_.device).hardware(), side_.stream, consumer);
  }

 private:
  // Keeps the memory in place for as long as a tensor points at it.
  struct Loan {
    // One that outlived its view may have been used on any stream since.
    ~Loan() {
      if (!*is_open && block != nullptr && pool(device).hardware().reachable())
        best_effort("ending a tensor's loan",
                    [this] { pool(device).declare_use(block, any_stream()); });
    }

    Pin pin;
    std::shared_ptr<const bool> is_open;
    void* block;
    int device;
  };

  Access access_;
  Shape view_;
  Side side_;
  bool is_on_gpu_;
  void* block_ = nullptr;  // the pool's, where streams matter
  const ThreadId thread_ = this_thread();
  const std::shared_ptr<bool> is_open_ = std::make_shared<bool>(true);
  std::vector<Stream> consumers_;
};

// An access belongs to its thread, so this waits in short turns to look for Ctrl-C.
std::vector<Access> prepare_patiently(const std::vector<Operand>& operands, Side side,
                                      Deadline deadline) {
  for (;; raise_if_signalled()) {
    const nb::gil_scoped_release released;
    try {
      return objects().prepare(operands, side, std::min(deadline, time_now() + kSignalLook));
    } catch (const TimedOut&) {
      if (time_now() >= deadline) throw;
    }
  }
}

nb::list open_windows(const std::vector<std::tuple<std::uint64_t, AccessMode, Shape>>& requests,
                      int device, std::uintptr_t stream, std::optional<double> timeout) {
  std::vector<Operand> operands;
  for (const auto& [object, mode, view] : requests)
    operands.emplace_back(ObjectId{object}, mode, view);
  const Side side{device, to_stream(stream)};
  std::vector<Access> accesses = prepare_patiently(operands, side, deadline_in(timeout));
  nb::list windows;
  for (std::size_t i = 0; i < accesses.size(); ++i)
    windows.append(nb::cast(std::make_unique<Window>(std::move(accesses[i]), operands[i].object,
                                                     *operands[i].view, side)));
  return windows;
}

std::uint64_t adopt(const nb::ndarray<>& tensor, std::uintptr_t stream) {
  const int device_type = tensor.device_type();
  const bool is_cuda = device_type == nb::device::cuda::value;
  if (!is_cuda && device_type != nb::device::cpu::value &&
      device_type != nb::device::cuda_host::value)
    throw InvalidArgument("only a tensor on the CPU or a CUDA device can be adopted");
  if (tensor.dtype().lanes != 1 || tensor.dtype().bits % 8 != 0)
    throw InvalidArgument("a tracked object's elements are whole bytes");
  const Shape shape({static_cast<ElementKind>(tensor.dtype().code), tensor.dtype().bits / 8U},
                    {tensor.shape_ptr(), tensor.ndim()}, {tensor.stride_ptr(), tensor.ndim()});
  const Side side = is_cuda ? Side{tensor.device_id(), to_stream(stream)} : Side::host();
  return static_cast<std::uint64_t>(
      objects().adopt(tensor.data(), shape, side, [keeps_it_alive = tensor] {}));
}

void bind_shape(nb::module_& module) {
  nb::class_<Shape>(module, "Shape")
      .def(
          "__init__",
          [](Shape* shape, int kind, std::uint32_t element_bytes, const Extents& extents) {
            new (shape)
                Shape({static_cast<ElementKind>(kind), element_bytes}, Numbers(std::span(extents)));
          },
          "kind"_a, "element_bytes"_a, "extents"_a)
      .def_prop_ro("extents",
                   [](const Shape& shape) {
                     Extents extents;
                     for (const Dimension& dimension : shape.dimensions())
                       extents.push_back(dimension.extent);
                     return extents;
                   })
      .def_prop_ro("bytes", &Shape::dense_bytes)
      .def("sliced", &Shape::sliced, "dimension"_a, "start"_a, "stop"_a, "step"_a)
      .def("__str__", [](const Shape& shape) { return nb::str(shape.to_string().c_str()); });
}

}  // namespace

void bind_objects(nb::module_& module) {
  bind_shape(module);
  nb::enum_<AccessMode>(module, "Mode")
      .value("read", AccessMode::read)
      .value("write", AccessMode::write)
      .value("overwrite", AccessMode::overwrite);
  nb::class_<Placement>(module, "Placement",
                        "Which of an object's copies are up to date, and where it holds memory.")
      .def_ro("on_host", &Placement::on_host)
      .def_ro("on_device", &Placement::on_device)
      .def_ro("device", &Placement::device)
      .def_ro("is_external", &Placement::is_external);
  nb::class_<Window>(module, "Window")
      .def("lend", &Window::lend, "consumer"_a.none())
      .def("dlpack_device", &Window::dlpack_device)
      .def("close", &Window::close);
  module.def(
      "create_object",
      [](const Shape& shape) { return static_cast<std::uint64_t>(objects().create(shape)); },
      "shape"_a);
  module.def("adopt", adopt, "tensor"_a.noconvert(), "stream"_a);
  module.def(
      "destroy_object", [](std::uint64_t object) { objects().destroy(ObjectId{object}); },
      "object"_a, WithoutGil());
  module.def(
      "shape_of", [](std::uint64_t object) { return objects().shape(ObjectId{object}); },
      "object"_a);
  module.def(
      "placement_of", [](std::uint64_t object) { return objects().placement(ObjectId{object}); },
      "object"_a);
  module.def("open_windows", open_windows, "requests"_a, "device"_a, "stream"_a,
             "timeout"_a.none());
}

}  // namespace jitalloc::python
