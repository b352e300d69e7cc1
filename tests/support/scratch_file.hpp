// A file that lasts as long as this object.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace jitalloc::test {

class ScratchFile {
 public:
  explicit ScratchFile(std::string_view contents)
      : path_(std::filesystem::temp_directory_path() / "jitalloc-XXXXXX") {
    close(mkstemp(path_.data()));
    std::ofstream(path_, std::ios::binary) << contents;
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { unlink(path_.c_str()); }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace jitalloc::test
