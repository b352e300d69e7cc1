// The whole terminal, for a view that redraws. It is put back as it was, however the view ends.
#pragma once

#include <termios.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string_view>

#include "jitalloc/config/file_descriptor.hpp"

namespace jitalloc::cli {

class Screen {
 public:
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  // Lines that do not fit are cut.
  static void draw(std::string_view text);
  // False if the user has asked to leave, with q or a signal.
  bool wait(std::chrono::milliseconds longest);

 private:
  void enter();
  void leave();

  sigset_t watched_;
  FileDescriptor signals_;
  std::optional<termios> keyboard_;
};

}  // namespace jitalloc::cli
