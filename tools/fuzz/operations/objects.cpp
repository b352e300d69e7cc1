// Tracked objects. The model of a cell is guarded by nothing but the library's own locks.
#include "jitalloc/tools/fuzz/operations.hpp"
#include "jitalloc/tools/fuzz/worker.hpp"

namespace jitalloc::fuzz {
namespace {

auto& object_slot(Worker& worker, std::uint64_t number) {
  return worker.world.objects.at(number % worker.world.objects.size());
}

std::shared_ptr<TestObject> some_object(Worker& worker, std::uint64_t number) {
  auto& slot = object_slot(worker, number);
  const auto lease = slot.share();
  return lease ? slot.value : nullptr;
}

// The old one is destroyed whoever is using it.
bool replace_object(Worker& worker, const Step& step) {
  World& world = worker.world;
  auto& slot = object_slot(worker, step.slot);
  const auto lease = slot.own();
  if (!lease) return false;
  if (slot.value) worker.must([&] { world.store->destroy(slot.value->id); });
  slot.value.reset();
  world.has_had_objects = true;
  // Objects are really copied, so most are small, and a few fill a small pool.
  const auto object = std::make_shared<TestObject>();
  object->grid = grid_of(
      1 + step.bytes / kCells %
              (step.choice % 2 == 1 && world.setup.limit <= 16 * MiB ? 384 * KiB : 8 * KiB));
  if (step.choice % 8 != 2) {
    worker.must([&] { object->id = world.store->create(object->grid); });
  } else {
    const auto buffer = std::make_shared<std::vector<std::byte>>(object->grid.dense_bytes());
    const std::function<void()> check_contents = [&world, object, buffer] {
      for (std::size_t cell = 0; cell < kCells && !world.faults.poisoned; ++cell) {
        expect((*buffer)[cell * object->grid.type().bytes] == object->cells.at(cell),
               "an external came back out of date");
      }
      --world.externals;
    };
    ++world.externals;
    worker.must([&] {
      object->id = world.store->adopt(buffer->data(), object->grid, Side::host(), check_contents);
    });
  }
  slot.value = object;
  return true;
}

struct Use {
  std::shared_ptr<TestObject> object;
  AccessMode mode;
  Rectangle part;
  Shape view;
};

// Checks the first byte of each cell, and writes it if the mode allows.
void work_on(Worker& worker, const Use& use, const Access& access, Side side, std::byte value) {
  use.part.for_each([&](std::size_t cell, std::size_t place) {
    const std::span spot(access.data<std::byte>() + place * use.view.type().bytes, 1);
    std::byte& model = use.object->cells.at(cell);
    if (use.mode != AccessMode::overwrite && side.device == kHostMemory)
      expect(spot[0] == model, "an object's host copy was out of date");
    if (use.mode != AccessMode::overwrite && side.device != kHostMemory)
      worker.expect_later({{worker.stage.read(spot, side.stream), model}});
    if (use.mode == AccessMode::read) return;
    model = value;
    side.device == kHostMemory ? void(spot[0] = value)
                               : worker.stage.fill(spot, value, side.stream);
  });
}

// The errors that a right program may meet: it lost a race, ran out of time, or must retry.
bool tolerate(Worker& worker, const std::function<void()>& call) try {
  return worker.attempt(call);
} catch (const Error& error) {
  const bool nests = worker.accesses != 0;
  const bool is_stale = error.code() == ErrorCode::invalid_argument &&
                        std::string_view(error.what()).find("stale") != std::string_view::npos;
  if (error.code() == ErrorCode::retry) ++board().retries;
  if (error.code() == ErrorCode::timed_out || (is_stale && worker.world.threads_run) ||
      (nests && (error.code() == ErrorCode::lock_order || error.code() == ErrorCode::retry)))
    return false;
  throw;
}

bool access_some(Worker& worker, const StreamUse& stream, std::minstd_rand& random) {
  std::vector<Use> uses;
  for (auto count = random() % 2 == 0 ? 1 : 1 + random() % 3; count != 0; --count) {
    const Rectangle part = Rectangle::some(random);
    const auto mode = static_cast<AccessMode>(random() % 3);
    if (const auto object = some_object(worker, random()))
      uses.push_back({object, mode, part, part.in(object->grid)});
  }
  std::vector<Operand> operands;
  for (const Use& use : uses) operands.emplace_back(use.object->id, use.mode, use.view);
  const Side side = random() % 4 == 0 ? Side::host() : Side{0, stream};
  const Deadline deadline =
      random() % 8 == 0 ? time_now() + std::chrono::microseconds(200) : kNever;
  std::vector<Access> accesses;
  if (uses.empty() ||
      !tolerate(worker, [&] { accesses = worker.world.store->prepare(operands, side, deadline); }))
    return false;

  for (std::size_t i = 0; i < uses.size(); ++i)
    work_on(worker, uses[i], accesses[i], side, static_cast<std::byte>(random()));
  worker.linger(random());
  if (random() % 3 == 0) {
    ++worker.accesses;
    access_some(worker, stream, random);
    --worker.accesses;
  }
  worker.must([&] { accesses.clear(); });
  return true;
}

bool access_objects(Worker& worker, const Step& step) {
  const StreamUse stream = worker.use(step.stream);
  std::minstd_rand random(step.choice + 1);
  return stream && access_some(worker, stream, random);
}

bool pin_object(Worker& worker, const Step& step) {
  World& world = worker.world;
  const auto lease = world.pin.own();
  const StreamUse stream = worker.use(step.stream);
  const auto object = some_object(worker, step.slot);
  if (!lease || !stream || !object) return false;
  worker.must([&] { world.pin.value.reset(); });
  if (step.choice % 2 == 0)
    tolerate(worker, [&] { world.pin.value = world.store->pin(object->id, {0, stream}); });
  world.store->validate();
  return true;
}

}  // namespace

std::vector<Operation> object_operations() {
  return {{"replace_object", "objects", 19, replace_object},
          {"access", "objects", 100, access_objects},
          {"pin", "objects", 5, pin_object}};
}

}  // namespace jitalloc::fuzz
