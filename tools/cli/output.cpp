#include "jitalloc/tools/cli/output.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include "jitalloc/allocator/inspection/dump_files.hpp"

namespace jitalloc::cli {

void print_json(const nlohmann::ordered_json& json) {
  fmt::print("{}\n", json.dump(2, ' ', true, nlohmann::json::error_handler_t::replace));
}

void write_output(const std::string& path, std::string_view text, Readers readers) {
  if (path == "-") return fmt::print("{}", text);
  if (readers == Readers::owner) return save_whole(path, text);
  const mode_t mask = umask(0);
  umask(mask);
  save_whole(path, text, 0666 & ~mask);
}

}  // namespace jitalloc::cli
