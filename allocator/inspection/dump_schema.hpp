// The name of each field in a dump's JSON. Reading and writing both follow this one list.
#pragma once

#include "jitalloc/allocator/inspection/dump.hpp"

namespace jitalloc::schema {

// There may be thousands of these, so they are written as arrays, without the names.
template <class Record>
concept Row = std::same_as<Record, PageEntry> || std::same_as<Record, BlockEntry> ||
    std::same_as<Record, HistoryEntry>;

constexpr auto words(Cause /*kind*/) {
  return std::array{"demand", "growth", "trapped", "outside"};
}
constexpr auto words(ArenaKind /*kind*/) {
  return std::array{"exclusive", "graph", "fixed", "sleepable"};
}

void fields(auto& field, PageEntry& page) {
  field("address", page.address)("bytes", page.bytes)("live_bytes", page.live_bytes);
}

void fields(auto& field, BlockEntry& block) {
  field("address", block.address)("bytes", block.bytes)("tag", block.tag);
}

void fields(auto& field, HistoryEntry& entry) {
  field("seconds", entry.seconds)("live_bytes", entry.live_bytes);
  field("physical_bytes", entry.physical_bytes);
}

void fields(auto& field, WaiterEntry& waiter) {
  field("thread", waiter.thread)("bytes", waiter.bytes)("seconds", waiter.seconds);
}

void fields(auto& field, HeapEntry& heap) {
  field("capacity_bytes", heap.capacity_bytes)("live_bytes", heap.live_bytes);
  field("live_blocks", heap.live_blocks)("refusals", heap.refusals);
}

void fields(auto& field, LockEntry& lock) {
  field("name", lock.name)("holders", lock.holders)("waiters", lock.waiters);
}

void fields(auto& field, Holder& holder) {
  field("name", holder.name)("bytes", holder.bytes)("blocks", holder.blocks);
  field("oldest_seconds", holder.oldest_seconds)("main_shape", holder.main_shape);
}

void fields(auto& field, Rankings& rankings) {
  for (const Ranking& ranking : kRankings) field(ranking.key, rankings.*ranking.holders);
}

void fields(auto& field, ArenaUsage& arena) {
  field("name", arena.name)("kind", arena.kind);
  field("live_bytes", arena.live_bytes)("held_bytes", arena.held_bytes);
}

void fields(auto& field, SleepingTag& tag) {
  field("name", tag.name)("bytes", tag.bytes)("blocks", tag.blocks)("saved_bytes", tag.saved_bytes);
}

void fields(auto& field, BudgetMember& member) {
  field("pid", member.pid)("rank", member.rank)("command", member.command)("gpu", member.gpu);
  field("held_bytes", member.held_bytes)("guaranteed_bytes", member.guaranteed_bytes);
  field("ceiling_bytes", member.ceiling_bytes)("wanted_bytes", member.wanted_bytes);
}

void fields(auto& field, BudgetView& budget) {
  field("name", budget.name)("limit_bytes", budget.limit_bytes)("room_bytes", budget.room_bytes);
  field("members", budget.members);
}

void fields(auto& field, PoolDump& pool) {
  field("device", pool.device)("name", pool.name)("complete", pool.is_complete);
  field("capacity_bytes", pool.capacity_bytes)("limit_bytes", pool.limit_bytes);
  field("physical_bytes", pool.physical_bytes);
  for (const Category& part : kCategories)
    field(part.key + std::string("_bytes"), pool.*part.bytes);
  field("device_free_bytes", pool.device_free_bytes)("outside_bytes", pool.outside_bytes);
  field("process_limit_bytes", pool.process_limit_bytes)("live_blocks", pool.live_blocks);
  field("peak_live_bytes", pool.peak_live_bytes)("peak_physical_bytes", pool.peak_physical_bytes);
  field("allocations", pool.allocations)("allocated_bytes", pool.allocated_bytes);
  field("refusals", pool.refusals)("pages_created", pool.pages.created);
  field("pages_moved", pool.pages.moved)("pages_released", pool.pages.released);
  field("holders", pool.holders)("arenas", pool.arenas)("waiters", pool.waiters);
  field("heaps", pool.heaps)("history", pool.history)("pages", pool.page_map);
  field("largest_blocks", pool.largest_blocks)("asleep", pool.asleep)("budget", pool.budget);
}

void fields(auto& field, ObjectGroup& group) {
  field("shape", group.shape)("objects", group.objects)("bytes", group.bytes);
  field("on_host", group.placement.on_host)("on_device", group.placement.on_device);
  field("device", group.placement.device)("external", group.placement.is_external);
}

void fields(auto& field, ObjectStatistics& store) {
  field("objects", store.objects)("host_bytes", store.host_bytes);
  field("device_bytes", store.device_bytes)("external_bytes", store.external_bytes);
  field("uploaded_bytes", store.uploaded_bytes)("downloaded_bytes", store.downloaded_bytes);
  field("spills", store.spills)("groups", store.groups);
}

void fields(auto& field, Failure& failure) {
  field("device", failure.device)("requested_bytes", failure.requested_bytes);
  field("shortfall_bytes", failure.shortfall_bytes)("cause", failure.verdict.cause);
  field("cause_bytes", failure.verdict.bytes)("tag", failure.verdict.tag);
  field("message", failure.message);
}

void fields(auto& field, Dump& dump) {
  field("library_version", dump.library_version)("unix_time", dump.unix_time);
  field("host", dump.host)("pid", dump.pid)("rank", dump.rank)("command", dump.command);
  field("failure", dump.failure)("devices", dump.devices)("staging", dump.staging);
  field("objects", dump.objects)("locks", dump.locks);
}

}  // namespace jitalloc::schema
