// Turns a hang into a finding that shows who holds and who awaits each lock.
#pragma once

#include <chrono>
#include <string_view>
#include <thread>

namespace jitalloc::fuzz {

// So that reports can name the calling thread as its program does.
void name_this_thread(std::size_t number);

[[noreturn]] void report_hang(std::string_view symptom);

// While the thread lives, the board's heartbeat must not stand still for this long.
[[nodiscard]] std::jthread start_watchdog(std::chrono::seconds patience);

}  // namespace jitalloc::fuzz
