#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <latch>

#include "jitalloc/buffers/parallel_loop.hpp"
#include "jitalloc/tests/support/catch.hpp"
#include "jitalloc/tests/support/random_shapes.hpp"

namespace jitalloc::test {
namespace {

using Counts = std::vector<std::int64_t>;

void check_counts(const Shape& shape, const std::vector<Counts>& by_target) {
  for (std::size_t i = 0; i < by_target.size(); ++i)
    CHECK(assign_partitions(shape, std::int64_t(i) + 1) == by_target[i]);
}

TEST_CASE("partition counts follow the layout and the target", "[buffers]") {
  check_counts(Shape::with_layout(kFloat, {1, 3}, {1, 0}), {{1}, {1, 2}});
  check_counts(Shape::with_layout(kFloat, {3, 1}, {0, 1}), {{1}, {1, 2}});
  check_counts(Shape::with_layout(kFloat, {5, 3}, {1, 0}), {{1}, {2}, {3}, {4}, {5}, {3, 2}});
  check_counts(Shape::with_layout(kFloat, {5, 3}, {0, 1}), {{1}, {2}, {3}, {2, 2}});
  check_counts(Shape::with_layout(kFloat, {5, 3, 2}, {2, 1, 0}), {{1},
                                                                  {2},
                                                                  {3},
                                                                  {4},
                                                                  {5},
                                                                  {3, 2},
                                                                  {3, 2},
                                                                  {4, 2},
                                                                  {3, 3},
                                                                  {3, 3},
                                                                  {3, 3},
                                                                  {4, 3},
                                                                  {4, 3},
                                                                  {4, 3},
                                                                  {5, 3},
                                                                  {4, 2, 2}});
  check_counts(Shape::with_layout(kFloat, {5, 3, 2}, {2, 0, 1}), {{1},
                                                                  {2},
                                                                  {3},
                                                                  {2, 2},
                                                                  {2, 2},
                                                                  {3, 2},
                                                                  {3, 2},
                                                                  {3, 2},
                                                                  {3, 3},
                                                                  {3, 3},
                                                                  {3, 3},
                                                                  {3, 4},
                                                                  {3, 4},
                                                                  {3, 4},
                                                                  {3, 5},
                                                                  {3, 2, 2}});
  CHECK(assign_partitions(Shape(kFloat, {5, 5, 5}), 64) == Counts{4, 4, 4});
  CHECK(assign_partitions(Shape(kFloat, {}), 4).empty());
  CHECK(assign_partitions(Shape(kFloat, {3, 0}), 4).empty());
  CHECK_THROWS_AS(assign_partitions(Shape(kFloat, {3}), 0), InvalidArgument);
}

TEST_CASE("parts are balanced, and the last dimension varies fastest", "[buffers]") {
  const Partition parts(Shape(kFloat, {5, 3, 2}), {2, 2});
  CHECK(parts[1] == std::vector<Interval>{{0, 2}, {1, 2}});
  CHECK(parts[2] == std::vector<Interval>{{2, 3}, {0, 1}});
  const Partition eighths(Shape(kFloat, {15}), {8});
  for (std::size_t part = 1; part < 8; ++part) CHECK(eighths[part][0].size == 2);
  CHECK_THROWS_AS(Partition(Shape(kFloat, {3}), {4}), InvalidArgument);
  CHECK_THROWS_AS(Partition(Shape(kFloat, {3}), {1, 1}), InvalidArgument);
}

TEST_CASE("the parts' loops visit each element once, in layout order", "[buffers]") {
  RandomShapes random(2);
  for (int round = 0; round < 400; ++round) {
    const Shape shape = random.layout(kFloat, random.extents(500));
    const std::int64_t target = 1 + random.below(40);
    const Partition parts(shape, assign_partitions(shape, target));
    REQUIRE(parts.size() <= std::size_t(target));
    const std::vector<std::int64_t> naive = offsets_of(shape);
    std::vector<int> visits(naive.size());
    bool offsets_match = true;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      LoopNest(shape).run(parts[part], [&](Index index, std::int64_t offset) {
        std::int64_t place = 0;
        for (std::size_t i = 0; i < index.size(); ++i)
          place = place * shape.dimension(i).extent + index[i];
        ++visits.at(std::size_t(place));
        offsets_match = offsets_match && naive[std::size_t(place)] == offset;
      });
    }
    REQUIRE(offsets_match);
    REQUIRE(visits == std::vector(naive.size(), 1));
  }
  std::int64_t next = 0;
  LoopNest(Shape::with_layout(kFloat, {2, 3, 4}, {1, 2, 0}))
      .run({}, [&](Index, std::int64_t offset) { CHECK(offset == next++); });
  LoopNest(Shape(kFloat, {3, 0})).run({}, [](Index, std::int64_t) {
    FAIL("an empty shape has no element");
  });
}

TEST_CASE("small work stays on the calling thread, and large work uses the executor", "[buffers]") {
  std::vector<std::function<void()>> late;
  const LoopOptions options{
      {.threads = 4, .submit = [&](auto job) { late.push_back(std::move(job)); }}, 100};
  std::size_t visits = 0;
  parallel_for_each(
      Shape(kFloat, {199}), [&](Index, std::int64_t) { ++visits; }, options);
  CHECK(late.empty());
  parallel_for_each(
      Shape(kFloat, {30, 30}), [&](Index, std::int64_t) { ++visits; }, options);
  CHECK(late.size() == 3);
  for (const auto& job : late) job();
  CHECK(visits == 199 + 900);
}

bool two_threads_meet() {
  std::latch both(2);
  run_tasks({.threads = 2}, 2, [&](std::size_t) { both.arrive_and_wait(); });
  return both.try_wait();
}

TEST_CASE("a worker's exception comes back, and loops may nest", "[buffers]") {
  std::latch both(2);
  const auto fail_on_worker = [&, caller = std::this_thread::get_id()](std::size_t) {
    both.arrive_and_wait();
    if (std::this_thread::get_id() != caller) throw std::range_error("from a worker");
  };
  CHECK_THROWS_AS(run_tasks({.threads = 2}, 2, fail_on_worker), std::range_error);
  std::atomic<int> inner{0};
  run_tasks({.threads = 3}, 8,
            [&](std::size_t) { run_tasks({.threads = 3}, 8, [&](std::size_t) { ++inner; }); });
  CHECK(inner == 64);
}

TEST_CASE("a forked child gets workers of its own", "[buffers]") {
  REQUIRE(two_threads_meet());
  if (kSanitized) return;  // a sanitizer cannot start threads after such a fork
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(two_threads_meet() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

}  // namespace
}  // namespace jitalloc::test
