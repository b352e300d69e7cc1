// Strided copies, pinned blocks and staged transfers.
#include <random>

#include "jitalloc/tools/fuzz/operations.hpp"
#include "jitalloc/tools/fuzz/worker.hpp"

namespace jitalloc::fuzz {
namespace {

// A host array with a random layout, whose elements are numbered in dense order.
class HostArray {
 public:
  HostArray(const Shape& dense, std::minstd_rand& random) {
    const bool has_gaps = random() % 2 == 0;
    const std::int64_t rows = dense.dimension(0).extent;
    const std::int64_t columns = dense.dimension(1).extent * (has_gaps ? 2 : 1);
    shape_ = random() % 2 == 0 ? Shape(dense.type(), {rows, columns})
                               : Shape::with_layout(dense.type(), {rows, columns}, {0, 1});
    if (has_gaps) shape_ = shape_.sliced(1, 1, columns, 2);
    if (random() % 4 == 0) shape_ = shape_.reversed(random() % 2);
    bytes_.resize(shape_.end_byte());
  }

  View view() { return {bytes_, shape_}; }

  // Visits the first byte of each element, with the value that is due there.
  template <class Visit>
  void for_each(std::uint64_t salt, Visit visit) {
    LoopNest(shape_).run({}, [&](Index index, std::int64_t offset) {
      visit(bytes_[static_cast<std::size_t>(offset) * shape_.type().bytes],
            static_cast<std::byte>(salt + static_cast<std::uint64_t>(index[0] * 37 + index[1])));
    });
  }

 private:
  Shape shape_;
  std::vector<std::byte> bytes_;
};

// Up in one layout, and down in another.
bool round_trip(Worker& worker, const Step& step) {
  World& world = worker.world;
  const StreamUse stream = worker.use(step.stream);
  if (!stream) return false;
  std::minstd_rand random(step.choice + 1);
  // Long elements make several chunks out of few elements.
  const ElementType type{ElementKind::opaque,
                         static_cast<std::uint32_t>(random() % 8 == 0 ? 2000 : 1 + random() % 16)};
  const Shape dense(type, {static_cast<std::int64_t>(1 + random() % 24),
                           static_cast<std::int64_t>(1 + random() % 24)});
  HostArray source(dense, random);
  HostArray between(dense, random);
  HostArray target(dense, random);
  source.for_each(step.choice, [](std::byte& element, std::byte due) { element = due; });
  worker.must([&] { strided_copy(between.view(), source.view(), {.threads = 1}); });

  auto block = worker.allocate(dense.dense_bytes(), stream);
  if (!block) return false;
  const bool arrived = worker.attempt([&] {
    world.stager->upload(block->memory, between.view(), stream);
  }) && worker.attempt([&] { world.stager->download(target.view(), block->memory, stream); });
  if (arrived)
    target.for_each(step.choice, [](std::byte element, std::byte due) {
      expect(element == due, "a staged transfer changed the data");
    });
  worker.free(block, stream);
  return arrived;
}

// The CPU writes a pinned block at once. If it was reused too early, an earlier block's copy shows
// it.
bool send_pinned(Worker& worker, const Step& step) {
  World& world = worker.world;
  auto& slot = world.blocks.at(step.slot);
  const auto lease = slot.own();
  const StreamUse stream = lease && slot.value ? worker.use(slot.value->stream) : StreamUse{};
  if (!stream || !slot.value->value || slot.value->is_lent || slot.value->memory.empty())
    return false;
  const std::size_t length = std::min<std::size_t>(slot.value->memory.size(), 8);
  void* pinned = nullptr;
  if (!worker.attempt(
          [&] { pinned = world.pinned->allocate(length + step.bytes % (2 * MiB), stream); }))
    return false;
  const std::span first(static_cast<std::byte*>(pinned), length);
  std::ranges::fill(first, *slot.value->value);
  worker.must(
      [&] { world.pinned->hardware().copy_to_device(slot.value->memory.data(), first, stream); });
  worker.must([&] { world.pinned->deallocate(pinned, 0, stream); });
  worker.expect_later(worker.read(*slot.value, stream));
  return true;
}

}  // namespace

std::vector<Operation> staging_operations() {
  return {{"round_trip", "staging", 10, round_trip}, {"send_pinned", "staging", 15, send_pinned}};
}

}  // namespace jitalloc::fuzz
