// Device memory: real bytes behind addresses that the host cannot touch.
#pragma once

#include <bitset>
#include <map>
#include <memory>
#include <optional>
#include <span>

#include "jitalloc/tools/simulator/simulator.hpp"

namespace jitalloc::simulator {

inline constexpr std::size_t kGranularity = std::size_t{2} << 20;
inline constexpr int kMostGpus = 8;
// In place of a GPU, as the home of a pinned page or as its reader.
inline constexpr int kHost = kMostGpus;

struct Span {
  [[nodiscard]] std::uint64_t end() const { return start + bytes; }
  [[nodiscard]] bool overlaps(Span other) const {
    return start < other.end() && other.start < end();
  }

  std::uint64_t start = 0;
  std::size_t bytes = 0;
};

class Memory {
 public:
  struct Usage {
    std::size_t bytes = 0;
    std::size_t peak = 0;
    std::size_t pages = 0;
  };

  explicit Memory(const Hardware& hardware);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  std::uint64_t reserve(std::size_t bytes);
  void unreserve(Span span);
  std::uint64_t create(int gpu, std::size_t bytes);
  void release(std::uint64_t handle);
  // As a file in memory, which both processes then map.
  int export_page(std::uint64_t handle);
  std::uint64_t import_page(int descriptor);
  void map(Span span, std::uint64_t handle);
  void grant(Span span, int gpu);
  void unmap(Span span);
  [[nodiscard]] bool is_reserved(std::uint64_t address) const;
  // The GPU or kHost, if a page is mapped there.
  [[nodiscard]] std::optional<int> home_of(std::uint64_t address) const;
  [[nodiscard]] std::size_t reserved_at(std::uint64_t start);

  // Empty unless the GPU can reach the whole span.
  [[nodiscard]] std::vector<Extent> translate(Span span, int gpu) const;
  // The bytes themselves, in order. Throws a sticky fault unless the GPU can reach them all.
  [[nodiscard]] std::vector<std::span<std::byte>> access(Span span, int gpu) const;

  [[nodiscard]] const Usage& usage(int gpu) const {
    return usage_.at(static_cast<std::size_t>(gpu));
  }
  void count(Holdings& holdings) const;

 private:
  struct Page;
  struct Mapping {
    std::shared_ptr<Page> page;
    std::bitset<kHost + 1> readers;
  };
  using Mappings = std::map<std::uint64_t, Mapping>;

  // The end of the whole mappings that must tile the span exactly.
  Mappings::iterator tile(Span span);
  template <class Visit>
  bool walk(Span span, int gpu, Visit visit) const;

  Hardware hardware_;
  std::vector<Usage> usage_;
  Usage imported_;  // another process pays for these
  std::uint64_t next_physical_ = kGranularity;
  std::map<std::uint64_t, std::size_t> reservations_;
  std::map<std::uint64_t, std::shared_ptr<Page>> handles_;
  Mappings mappings_;
};

}  // namespace jitalloc::simulator
