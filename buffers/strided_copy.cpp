#include "jitalloc/buffers/strided_copy.hpp"

#include <fmt/format.h>

#include <cstring>
#include <optional>

#include "jitalloc/buffers/copy/plan.hpp"
#include "jitalloc/buffers/noncopyable_buffer.hpp"
#include "jitalloc/buffers/overlap.hpp"
#include "jitalloc/buffers/parallel_loop.hpp"
#include "jitalloc/config/units.hpp"

namespace jitalloc {
namespace {

// Less than this is copied before another thread could start.
constexpr std::size_t kBytesWorthAThread = 128 * KiB;

void carry_out(const copy::Plan& plan, std::size_t bytes, const Executor& executor) {
  if (plan.is_one_tile()) return copy::move_tile(plan.first_tile());
  const Shape tiles = plan.tiles();
  const LoopNest nest(tiles);
  const LoopOptions options{executor, 1 + tiles.element_count() / (1 + bytes / kBytesWorthAThread)};
  parallel_for_parts(tiles, options, [&](std::span<const Interval> bounds) {
    std::optional<copy::Tile> due;
    nest.run(bounds, [&](Index index, std::int64_t /*offset*/) {
      const copy::Tile next = plan.tile(index);
      if (due) copy::move_tile(*due, &next);
      due = next;
    });
    copy::move_tile(due.value());
    copy::finish_tiles();
  });
}

[[gnu::noinline]] void copy_overlapping(const View& to, const ConstView& from,
                                        const copy::Plan& plan, const Executor& executor) {
  if (plan.is_one_run())
    return void(
        std::memmove(plan.first_tile().to, plan.first_tile().from, to.shape().dense_bytes()));
  auto buffer =
      NoncopyableBuffer::uninitialised(to.shape().dense_bytes(), {std::pmr::new_delete_resource()});
  const View between = buffer.mutable_view(to.shape().dense());
  strided_copy(between, from, executor);
  strided_copy(to, between, executor);
}

}  // namespace

void strided_copy(const View& to, const ConstView& from, const Executor& executor) {
  const Shape& shape = to.shape();
  if (shape.type() != from.shape().type() ||
      !std::ranges::equal(shape.dimensions(), from.shape().dimensions(), {}, &Dimension::extent,
                          &Dimension::extent)) {
    throw InvalidArgument(fmt::format("cannot copy {} to {}: the types or extents differ",
                                      from.shape().to_string(), shape.to_string()));
  }
  check_writable(to);
  if (shape.element_count() == 0) return;
  const copy::Plan plan(to, from);
  const auto distance = reinterpret_cast<std::intptr_t>(from.storage().data()) -
                        reinterpret_cast<std::intptr_t>(to.storage().data());
  if (overlap(shape, from.shape(), distance)) [[unlikely]]
    return copy_overlapping(to, from, plan, executor);
  carry_out(plan, shape.dense_bytes(), executor);
}

}  // namespace jitalloc
