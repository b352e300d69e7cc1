// Trains layers that come to several times the device's limit, and checks that the result is
// bit for bit that of a run with room to spare.
#include <jitalloc/jitalloc.hpp>

#include <algorithm>
#include <iostream>

using namespace jitalloc;

namespace {

constexpr std::size_t kLayers = 20;
constexpr std::int64_t kWidth = 1 << 19;
const Side kDevice{0, nullptr};

// Stands for a kernel, so that this runs with or without a GPU: `target = target / 2 + source`.
void mix(const Access& target, const Access& source) {
  const Shape shape(ElementType::of<float>(), {kWidth});
  const auto on_device = [&](const Access& operand) {
    return std::span(operand.data<std::byte>(), shape.dense_bytes());
  };
  static std::vector<float> left(kWidth);
  static std::vector<float> right(kWidth);
  stager(0).download({std::as_writable_bytes(std::span(left)), shape}, on_device(target),
                     kDevice.stream);
  stager(0).download({std::as_writable_bytes(std::span(right)), shape}, on_device(source),
                     kDevice.stream);
  for (std::size_t i = 0; i < left.size(); ++i) left[i] = left[i] / 2 + right[i];
  stager(0).upload(on_device(target), {std::as_bytes(std::span(left)), shape}, kDevice.stream);
}

std::vector<float> train() {
  const Shape shape(ElementType::of<float>(), {kWidth});
  const ObjectId signal = objects().create(shape);
  std::vector<ObjectId> layers;
  for (std::size_t layer = 1; layer < kLayers; ++layer) {
    const Access weights = objects().access(
        {layers.emplace_back(objects().create(shape)), AccessMode::overwrite}, Side::host());
    for (std::int64_t i = 0; i < kWidth; ++i)
      weights.data<float>()[i] = float(i % 97) / float(layer);
  }
  const auto run = [](ObjectId target, ObjectId source) {
    const auto operands =
        objects().prepare({{target, AccessMode::write}, {source, AccessMode::read}}, kDevice);
    mix(operands[0], operands[1]);
  };
  for (int step = 0; step < 2; ++step) {
    for (const ObjectId layer : layers) run(signal, layer);
    std::for_each(layers.rbegin(), layers.rend(), [&](ObjectId layer) { run(layer, signal); });
  }
  const Access result = objects().access({signal, AccessMode::read}, Side::host());
  objects().destroy(signal);
  for (const ObjectId layer : layers) objects().destroy(layer);
  return {result.data<float>(), result.data<float>() + kWidth};
}

}  // namespace

int main() try {
  const std::vector<float> expected = train();
  for (const double times : {1.25, 2.0, 4.0}) {
    pool(0).set_limit(static_cast<std::size_t>(kLayers * kWidth * sizeof(float) / times));
    const std::uint64_t before = objects().statistics().spills;
    const bool is_same = train() == expected;
    const std::uint64_t spills = objects().statistics().spills - before;
    std::cout << times << " times the limit: " << spills << " spills, "
              << (is_same ? "the same result\n" : "A DIFFERENT RESULT\n");
    if (!is_same || spills == 0) return 1;
  }
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
