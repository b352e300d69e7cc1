#include "jitalloc/tools/simulator/memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "jitalloc/tools/simulator/refusal.hpp"

namespace jitalloc::simulator {
namespace {

std::byte* map_host(std::size_t bytes, int protection, int flags = MAP_PRIVATE,
                    std::uint64_t at = 0) {
  void* const start = mmap(reinterpret_cast<void*>(at), bytes, protection,
                           flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
  return static_cast<std::byte*>(start);
}

void unmap_host(std::uint64_t start, std::size_t bytes) {
  munmap(reinterpret_cast<void*>(start), bytes);
}

bool is_granular(std::uint64_t value) { return value != 0 && value % kGranularity == 0; }

}  // namespace

// Lives while it has a handle or a mapping.
struct Memory::Page {
  Page(int home, Usage& of_home, Extent where) : gpu(home), usage(of_home), extent(where) {
    usage.peak = std::max(usage.peak, usage.bytes += extent.bytes);
    ++usage.pages;
  }
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;
  ~Page() {
    if (data != nullptr) munmap(data, extent.bytes);
    if (file >= 0) close(file);
    usage.bytes -= extent.bytes;
    --usage.pages;
  }

  // Most pages are never touched, so their bytes are made on demand.
  std::byte* bytes() const {
    if (data == nullptr) {
      data =
          map_host(extent.bytes, PROT_READ | PROT_WRITE, gpu == kHost ? MAP_SHARED : MAP_PRIVATE);
      madvise(data, extent.bytes, MADV_DONTFORK);
      madvise(data, extent.bytes, MADV_NOHUGEPAGE);
    }
    return data;
  }

  void move_to_file(int descriptor) {
    file = descriptor;
    void* const shared = mmap(nullptr, extent.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (shared == MAP_FAILED) throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
    if (data != nullptr) {
      std::copy_n(data, extent.bytes, static_cast<std::byte*>(shared));
      munmap(data, extent.bytes);
    }
    data = static_cast<std::byte*>(shared);
  }

  int gpu;
  int file = -1;
  Usage& usage;
  Extent extent;
  mutable std::byte* data = nullptr;
};

Memory::Memory(const Hardware& hardware) : hardware_(hardware), usage_(kHost + 1) {}

Memory::~Memory() {
  for (const auto& [start, bytes] : reservations_) unmap_host(start, bytes);
}

std::uint64_t Memory::reserve(std::size_t bytes) {
  require(is_granular(bytes), "a reservation is a multiple of the granularity");
  const auto first = reinterpret_cast<std::uint64_t>(map_host(bytes + kGranularity, PROT_NONE));
  const std::uint64_t start = (first + kGranularity - 1) / kGranularity * kGranularity;
  if (start != first) unmap_host(first, start - first);
  unmap_host(start + bytes, first + kGranularity - start);
  reservations_[start] = bytes;
  return start;
}

bool Memory::is_reserved(std::uint64_t address) const {
  const auto above = reservations_.upper_bound(address);
  return above != reservations_.begin() &&
         address - std::prev(above)->first < std::prev(above)->second;
}

std::size_t Memory::reserved_at(std::uint64_t start) {
  return known(reservations_, start, "addresses are freed from where they were reserved");
}

void Memory::unreserve(Span span) {
  require(reserved_at(span.start) == span.bytes, "addresses are freed whole");
  require(mappings_.lower_bound(span.start) == mappings_.lower_bound(span.end()),
          "addresses are unmapped before they are freed");
  reservations_.erase(span.start);
  unmap_host(span.start, span.bytes);
}

std::uint64_t Memory::create(int gpu, std::size_t bytes) {
  require(is_granular(bytes), "a page is a multiple of the granularity");
  Usage& usage = usage_.at(static_cast<std::size_t>(gpu));
  if (gpu != kHost && bytes > hardware_.capacity - usage.bytes)
    throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
  const std::uint64_t handle = std::exchange(next_physical_, next_physical_ + bytes);
  handles_[handle] = std::make_shared<Page>(gpu, usage, Extent{handle, bytes});
  return handle;
}

void Memory::release(std::uint64_t handle) {
  require(handles_.erase(handle) == 1, "a page is released once");
}

// The file's last byte names the page's GPU.
int Memory::export_page(std::uint64_t handle) {
  Page& page = *known(handles_, handle, "an exported page has not been released");
  require(page.gpu != kHost, "only a GPU's pages are exported");
  if (page.file < 0) {
    const int file = memfd_create("simulated GPU page", MFD_CLOEXEC);
    const auto gpu = static_cast<char>(page.gpu);
    if (pwrite(file, &gpu, 1, static_cast<off_t>(page.extent.bytes)) != 1)
      throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
    page.move_to_file(file);
  }
  return fcntl(page.file, F_DUPFD_CLOEXEC, 0);
}

std::uint64_t Memory::import_page(int descriptor) {
  const off_t last = lseek(descriptor, -1, SEEK_END);
  char gpu = 0;
  require(pread(descriptor, &gpu, 1, last) == 1, "an imported descriptor is a page's");
  const auto bytes = static_cast<std::size_t>(last);
  const std::uint64_t handle = std::exchange(next_physical_, next_physical_ + bytes);
  handles_[handle] = std::make_shared<Page>(gpu, imported_, Extent{handle, bytes});
  handles_[handle]->move_to_file(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  return handle;
}

std::optional<int> Memory::home_of(std::uint64_t address) const {
  const auto above = mappings_.upper_bound(address);
  if (above == mappings_.begin()) return std::nullopt;
  const auto& [start, mapping] = *std::prev(above);
  return address - start < mapping.page->extent.bytes ? std::optional(mapping.page->gpu)
                                                      : std::nullopt;
}

void Memory::map(Span span, std::uint64_t handle) {
  const auto& page = known(handles_, handle, "a mapped page has not been released");
  require(is_granular(span.start) && span.bytes == page->extent.bytes, "a page is mapped whole");
  const auto above = reservations_.upper_bound(span.start);
  require(above != reservations_.begin() &&
              span.end() <= std::prev(above)->first + std::prev(above)->second,
          "a mapping lies in one reservation");
  const auto next = mappings_.lower_bound(span.end());
  require(next == mappings_.begin() ||
              std::prev(next)->first + std::prev(next)->second.page->extent.bytes <= span.start,
          "mappings do not overlap");
  mappings_[span.start] = {page, {}};
}

Memory::Mappings::iterator Memory::tile(Span span) {
  auto mapping = mappings_.find(span.start);
  std::uint64_t reached = span.start;
  for (; mapping != mappings_.end() && mapping->first == reached && reached < span.end();
       ++mapping) {
    reached += mapping->second.page->extent.bytes;
  }
  require(span.bytes != 0 && reached == span.end(), "the range is made of whole mappings");
  return mapping;
}

void Memory::grant(Span span, int gpu) {
  const auto end = tile(span);
  for (auto mapping = mappings_.find(span.start); mapping != end; ++mapping) {
    const Page& page = *mapping->second.page;
    require(page.gpu == gpu || page.gpu == kHost || (gpu != kHost && hardware_.peers_can_connect),
            "the reader can reach the page");
    // With an old size of 0, this maps the same bytes a second time.
    if (gpu == kHost && mremap(page.bytes(), 0, page.extent.bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                               mapping->first) == MAP_FAILED) {
      throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
    }
    mapping->second.readers.set(static_cast<std::size_t>(gpu));
  }
}

void Memory::unmap(Span span) {
  const auto end = tile(span);
  const auto first = mappings_.find(span.start);
  if (first->second.page->gpu == kHost)
    map_host(span.bytes, PROT_NONE, MAP_PRIVATE | MAP_FIXED, span.start);
  mappings_.erase(first, end);
}

template <class Visit>
bool Memory::walk(Span span, int gpu, Visit visit) const {
  for (std::uint64_t at = span.start; at < span.end();) {
    const auto above = mappings_.upper_bound(at);
    if (above == mappings_.begin()) return false;
    const auto& [start, mapping] = *std::prev(above);
    const std::uint64_t end = std::min(span.end(), start + mapping.page->extent.bytes);
    if (end <= at || !mapping.readers.test(static_cast<std::size_t>(gpu))) return false;
    visit(*mapping.page, at - start, end - at);
    at = end;
  }
  return true;
}

std::vector<Extent> Memory::translate(Span span, int gpu) const {
  std::vector<Extent> extents;
  const bool whole = walk(span, gpu, [&](const Page& page, std::size_t offset, std::size_t bytes) {
    extents.push_back(
        {page.extent.physical + offset, bytes, page.extent.physical, page.extent.bytes});
  });
  return whole ? extents : std::vector<Extent>();
}

std::vector<std::span<std::byte>> Memory::access(Span span, int gpu) const {
  std::vector<std::span<std::byte>> parts;
  const bool whole = walk(span, gpu, [&](const Page& page, std::size_t offset, std::size_t bytes) {
    parts.emplace_back(page.bytes() + offset, bytes);
  });
  if (!whole)
    throw Refusal{CUDA_ERROR_ILLEGAL_ADDRESS, "work touches only accessible memory", true};
  return parts;
}

void Memory::count(Holdings& holdings) const {
  for (const Usage& usage : usage_) holdings.pages += usage.pages;
  holdings.pages += imported_.pages;
  holdings.mappings = mappings_.size();
  holdings.reservations = reservations_.size();
}

}  // namespace jitalloc::simulator
