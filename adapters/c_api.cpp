#include <fmt/core.h>

#include <algorithm>

#include "jitalloc/adapters/c_types.hpp"
#include "jitalloc/adapters/last_error.hpp"
#include "jitalloc/allocator/runtime.hpp"

using namespace jitalloc;

struct jitalloc_arena {  // NOLINT(readability-identifier-naming)
  Arena arena;
};

[[gnu::flatten]] void* jitalloc_alloc(size_t bytes, int device, CUstream stream) {
  return pointer_from([&] { return pool(device).allocate(bytes, stream); });
}

void* jitalloc_alloc_wait(size_t bytes, int device, CUstream stream, int64_t timeout_ms) {
  if (timeout_ms == 0) return jitalloc_alloc(bytes, device, stream);
  return pointer_from(
      [&] { return pool(device).allocate_until(bytes, stream, deadline_after(timeout_ms)); });
}

jitalloc_status jitalloc_free_checked(void* pointer, size_t bytes, int device, CUstream stream) {
  if (pointer == nullptr) return JITALLOC_OK;
  return status_of([&] { pool(device).deallocate(pointer, bytes, stream); });
}

[[gnu::flatten]] void jitalloc_free(void* pointer, size_t bytes, int device, CUstream stream) {
  if (jitalloc_free_checked(pointer, bytes, device, stream) != JITALLOC_OK) [[unlikely]] {
    log(LogLevel::error, jitalloc_last_error());
  }
}

jitalloc_status jitalloc_declare_use(void* pointer, int device, CUstream stream) {
  return status_of([&] { pool(device).declare_use(pointer, stream); });
}

jitalloc_status jitalloc_promise_stream(int device, CUstream stream) {
  return status_of([&] { pool(device).promise_stream(stream); });
}

jitalloc_status jitalloc_announce_capture(int device) {
  return status_of([&] { pool(device).announce_capture(); });
}

jitalloc_status jitalloc_end_capture(int device) {
  return status_of([&] { pool(device).end_capture(); });
}

jitalloc_arena* jitalloc_arena_create(jitalloc_arena_kind kind, int device, const char* name) {
  return pointer_from([&] {
    const auto own_kind = kind == JITALLOC_ARENA_GRAPH ? ArenaKind::graph : ArenaKind::exclusive;
    return new jitalloc_arena{pool(device).create_arena(own_kind, name_or(name, "arena"))};
  });
}

jitalloc_arena* jitalloc_reserve(size_t bytes, int device, int64_t timeout_ms, const char* name) {
  name = name_or(name, "reservation");
  return pointer_from([&] {
    return new jitalloc_arena{
        timeout_ms == 0 ? pool(device).reserve(bytes, name)
                        : pool(device).reserve_until(bytes, deadline_after(timeout_ms), {}, name)};
  });
}

void jitalloc_arena_use(const jitalloc_arena* arena) {
  thread_scope.arena = arena != nullptr ? arena->arena.id() : kDefaultArena;
  swap_tag(thread_scope.tag);  // a sleepable one has an arena of its own
}

void jitalloc_arena_release(jitalloc_arena* arena) {
  if (arena != nullptr && thread_scope.arena == arena->arena.id()) jitalloc_arena_use(nullptr);
  delete arena;
}

jitalloc_status jitalloc_set_tag(const char* name) {
  return status_of([&] { swap_tag(tag_named(name_or(name, ""))); });
}

jitalloc_status jitalloc_tag_bytes(int device, const char* name, size_t* live_bytes) {
  return status_of([&] {
    const std::vector<TagUsage> tags = pool(device).tag_usage();
    const auto tag = std::ranges::find(tags, name_or(name, ""), &TagUsage::name);
    required(live_bytes, "live_bytes") = tag != tags.end() ? tag->live_bytes : 0;
  });
}

jitalloc_status jitalloc_get_statistics(int device, jitalloc_statistics* statistics) {
  return status_of([&] {
    const Statistics now = pool(device).statistics();
    required(statistics, "statistics") = {.limit_bytes = now.limit_bytes,
                                          .physical_bytes = now.physical_bytes,
                                          .live_bytes = now.live_bytes,
                                          .cached_bytes = now.cached_bytes,
                                          .awaiting_bytes = now.awaiting_bytes,
                                          .trapped_bytes = now.trapped_bytes,
                                          .graph_bytes = now.graph_bytes,
                                          .reserved_bytes = now.reserved_bytes,
                                          .unused_bytes = now.unused_bytes,
                                          .live_blocks = now.live_blocks,
                                          .peak_live_bytes = now.peak_live_bytes,
                                          .peak_physical_bytes = now.peak_physical_bytes,
                                          .spare = {}};
  });
}

jitalloc_status jitalloc_reset_peaks(int device) {
  return status_of([&] { pool(device).reset_peaks(); });
}

jitalloc_status jitalloc_save_dump(const char* path) {
  return status_of([&] { save_dump(&required(path, "path")); });
}

jitalloc_status jitalloc_device_count(int* count) {
  return status_of([&] { required(count, "count") = hardware().devices; });
}

jitalloc_status jitalloc_trim(int device, size_t bytes, size_t* released) {
  return status_of([&] {
    const std::size_t given_back = pool(device).trim(bytes);
    if (released != nullptr) *released = given_back;
  });
}

jitalloc_status jitalloc_set_limit(int device, size_t bytes) {
  return status_of([&] { pool(device).set_limit(std::min(bytes, kLargestSize)); });
}

jitalloc_status jitalloc_enable_peer(int device, int peer) {
  return status_of([&] { pool(device).enable_peer(peer); });
}

jitalloc_status jitalloc_validate(int device) {
  return status_of([&] { pool(device).validate(); });
}
