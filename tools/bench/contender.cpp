#include "jitalloc/tools/bench/contender.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "jitalloc/tools/bench/shell.hpp"

namespace jitalloc::bench {

Figures Contender::play(const std::filesystem::path& trace, const std::string& mode,
                        std::size_t capacity, int threads) const {
  return nlohmann::json::parse(output_of(
      fmt::format("{} {} {} {} {} {} {} {}", environment, shell_word(player), shell_word(library),
                  prefix, shell_word(trace), mode, capacity, threads)));
}

std::vector<Contender> find_contenders(const std::filesystem::path& folder, Gpu gpu) {
  const std::string common =
      gpu == Gpu::null
          ? fmt::format("JITALLOC_BACKEND=cuda LD_LIBRARY_PATH={}:{} ", shell_word(folder / "null"),
                        shell_word(folder / "torch/runtime"))
          : "JITALLOC_BACKEND=cuda ";
  std::vector<Contender> found{
      {"jitalloc", folder / "player", folder / "../lib/libjitalloc.so", "jitalloc", common}};
  const auto add = [&](const char* name, const char* library, const char* settings = "") {
    if (!exists(folder / library)) {
      fmt::print("{} is left out; tools/bench/build_peers.sh builds the peers\n", name);
      return false;
    }
    found.push_back({name, folder / "player", folder / library, "peer", common + settings});
    return true;
  };
  add("torch", "libpeer_torch.so", "PYTORCH_CUDA_ALLOC_CONF=");
  add("torch-expandable", "libpeer_torch.so", "PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True");
  if (gpu == Gpu::real) {
    add("cudaMallocAsync", "libpeer_async.so");
    return found;
  }
  add("rmm-22.06", "libpeer_rmm_22.so");
  // On a full device it calls its own private copy of the CUDA runtime, which needs a real driver.
  if (add("rmm-current", "libpeer_rmm.so")) found.back().survives_pressure = false;
  return found;
}

}  // namespace jitalloc::bench
