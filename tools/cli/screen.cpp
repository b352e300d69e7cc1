#include "jitalloc/tools/cli/screen.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <string>

namespace jitalloc::cli {
namespace {

void send_to_terminal(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace

Screen::Screen() {
  sigemptyset(&watched_);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH})
    sigaddset(&watched_, signal);
  signals_ = {signalfd(-1, &watched_, SFD_CLOEXEC), "signalfd"};
  pthread_sigmask(SIG_BLOCK, &watched_, nullptr);
  if (termios settings{}; tcgetattr(STDIN_FILENO, &settings) == 0) keyboard_ = settings;
  enter();
}

Screen::~Screen() {
  leave();
  pthread_sigmask(SIG_UNBLOCK, &watched_, nullptr);
}

void Screen::enter() {
  if (keyboard_) {
    termios key_by_key = *keyboard_;
    key_by_key.c_lflag &= ~tcflag_t{ICANON | ECHO};
    tcsetattr(STDIN_FILENO, TCSANOW, &key_by_key);
  }
  send_to_terminal("\x1b[?1049h\x1b[?25l\x1b[?7l");  // the second screen, no cursor, no wrapping
}

void Screen::leave() {
  send_to_terminal("\x1b[?7h\x1b[?25h\x1b[?1049l");
  if (keyboard_) tcsetattr(STDIN_FILENO, TCSANOW, &*keyboard_);
}

void Screen::draw(std::string_view text) {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  int rows = size.ws_row != 0 ? size.ws_row : 24;
  std::string frame = "\x1b[H\x1b[2K";
  for (const char letter : text) {
    if (letter == '\n' && --rows == 0) break;
    frame += letter == '\n' ? std::string("\n\x1b[2K") : std::string(1, letter);
  }
  send_to_terminal(frame + "\x1b[J");
}

bool Screen::wait(std::chrono::milliseconds longest) {
  std::array<pollfd, 2> sources{
      {{signals_.number(), POLLIN}, {keyboard_ ? STDIN_FILENO : -1, POLLIN}}};
  poll(sources.data(), sources.size(), static_cast<int>(longest.count()));
  if (char key = 0; sources[1].revents != 0 && (read(STDIN_FILENO, &key, 1) != 1 || key == 'q'))
    return false;
  signalfd_siginfo signal{};
  if (sources[0].revents == 0 || read(signals_.number(), &signal, sizeof signal) <= 0) return true;
  if (signal.ssi_signo != SIGTSTP) return signal.ssi_signo == SIGWINCH;
  leave();
  raise(SIGSTOP);
  enter();
  return true;
}

}  // namespace jitalloc::cli
