// Lets the program's threads share things without ever waiting for each other. An operation that
// cannot have what it needs does not apply.
#pragma once

#include <atomic>
#include <memory>

namespace jitalloc::fuzz {

class Leasable {
 public:
  struct Release {
    void operator()(std::atomic<int>* holders) const { *holders -= weight; }
    int weight;
  };
  // Null if it was not granted.
  using Lease = std::unique_ptr<std::atomic<int>, Release>;

  Lease share() { return take(1, kAlone); }
  Lease own() { return take(kAlone, 1); }

 private:
  static constexpr int kAlone = 1 << 16;

  Lease take(int weight, int barred_from) {
    int holders = holders_.load();
    while (holders < barred_from) {
      if (holders_.compare_exchange_weak(holders, holders + weight)) return {&holders_, {weight}};
    }
    return {nullptr, {0}};
  }

  std::atomic<int> holders_{0};
};

template <class Value>
struct Slot : Leasable {
  Value value{};
};

}  // namespace jitalloc::fuzz
