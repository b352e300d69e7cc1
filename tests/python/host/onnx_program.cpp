// onnx_program MODEL: embeds a sentence with and without the pool, and compares every byte.
#include <jitalloc/adapters/onnxruntime.hpp>

#include <cstdio>
#include <cstring>

namespace {

std::vector<float> embed(const Ort::Env& env, const char* model, bool uses_pool) {
  Ort::SessionOptions options;
  options.AddConfigEntry("session.use_env_allocators", uses_pool ? "1" : "0");
  Ort::Session session(env, model, options);

  using Row = std::array<std::int64_t, 6>;
  std::array rows{Row{101, 7592, 2088, 2003, 2204, 102}, Row{1, 1, 1, 1, 1, 1}, Row{}};
  const std::array<std::int64_t, 2> shape{1, 6};
  const auto host = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  std::vector<Ort::Value> inputs;
  for (Row& row : rows)
    inputs.push_back(Ort::Value::CreateTensor(host, row.data(), row.size(), shape.data(), 2));
  const std::array names{"input_ids", "attention_mask", "token_type_ids"};
  const char* const output = "last_hidden_state";
  const auto results = session.Run({}, names.data(), inputs.data(), names.size(), &output, 1);
  const auto* const values = results[0].GetTensorData<float>();
  return {values, values + results[0].GetTensorTypeAndShapeInfo().GetElementCount()};
}

}  // namespace

int main(int /*count*/, char** words) try {
  jitalloc::OnnxAllocator allocator;
  Ort::Env env;
  const std::vector<float> plain = embed(env, words[1], false);
  env.RegisterAllocator(&allocator);
  const std::vector<float> pooled = embed(env, words[1], true);
  const auto statistics = jitalloc::pool(jitalloc::device_for_cpu()).statistics();
  std::printf("%zu %d %zu %zu\n", plain.size(),
              std::memcmp(plain.data(), pooled.data(), plain.size() * sizeof(float)),
              statistics.live_bytes, statistics.peak_live_bytes);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
