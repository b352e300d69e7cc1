// PyTorch's CUDAAllocator, in three layers: its diagnostics, its private pools, and the rest.
#pragma once

#include "jitalloc/adapters/pytorch/snapshot.hpp"

namespace jitalloc::pytorch {

class WithDiagnostics : public caching::CUDAAllocator {
 public:
  caching::DeviceStats getDeviceStats(DeviceIndex device) override {
    caching::DeviceStats stats = native->getDeviceStats(device);
    if (Gpu* const gpu = Gpu::find(device)) add_to(stats, gpu->counters.read());
    return stats;
  }
  void resetAccumulatedStats(DeviceIndex device) override {
    native->resetAccumulatedStats(device);
    if (Gpu* const gpu = Gpu::find(device)) gpu->counters.reset_totals();
  }
  void resetPeakStats(DeviceIndex device) override {
    native->resetPeakStats(device);
    if (Gpu* const gpu = Gpu::find(device)) gpu->counters.reset_peaks();
  }

#if JITALLOC_TORCH_SINCE(11)
  caching::SnapshotInfo snapshot(MempoolId_t id, bool with_history) override {
    return complete(native->snapshot(id, with_history), id, with_history);
  }
  void recordHistory(bool enabled, caching::CreateContextFn gather, std::size_t most_entries,
                     caching::RecordContext when, bool clears,
                     const std::vector<std::string>& skipped) override {
    native->recordHistory(enabled, gather, most_entries, when, clears, skipped);
    JournalRules rules{enabled, gather, when, most_entries, {}};
    for (const std::string& action : skipped)
      rules.skipped.push_back(c10::CachingDeviceAllocator::parseTraceEntryAction(action));
    follow(rules, clears);
  }
#else
  caching::SnapshotInfo snapshot(MempoolId_t id) override {
    return complete(native->snapshot(id), id, true);
  }
  void recordHistory(bool enabled, caching::CreateContextFn gather, std::size_t most_entries,
                     caching::RecordContext when, bool clears) override {
    native->recordHistory(enabled, gather, most_entries, when, clears);
    follow({enabled, gather, when, most_entries, {}}, clears);
  }
#endif
  bool isHistoryEnabled() override { return native->isHistoryEnabled(); }
  void recordAnnotation(const std::vector<std::pair<std::string, std::string>>& words) override {
    native->recordAnnotation(words);
  }
  void pushCompileContext(std::string& name) override { compile_contexts().push_back(name); }
  void popCompileContext() override {
    if (!compile_contexts().empty()) compile_contexts().pop_back();
  }
  void setUserMetadata(const std::string& metadata) override { native->setUserMetadata(metadata); }
  std::string getUserMetadata() override { return native->getUserMetadata(); }

  void attachOutOfMemoryObserver(caching::OutOfMemoryObserver observer) override {
    native->attachOutOfMemoryObserver(observer);
    Gpu::for_each_ever([observer](Gpu& gpu) { gpu.observers.push_back(observer); });
  }
  void attachAllocatorTraceTracker(caching::AllocatorTraceTracker tracker) override {
    native->attachAllocatorTraceTracker(tracker);
    Gpu::for_each_ever([tracker](Gpu& gpu) { gpu.journal.add_tracker(tracker); });
  }
#if JITALLOC_TORCH_SINCE(12)
  void attachOomRejectionObserver(caching::OomRejectionObserver observer) override {
    native->attachOomRejectionObserver(std::move(observer));
  }
  Context getContextForPointer(const void* block) override {
    Gpu* const gpu = Gpu::owner_of(block);
    return gpu != nullptr ? gpu->journal.context_of(reinterpret_cast<Address>(block))
                          : native->getContextForPointer(block);
  }
#endif
#if JITALLOC_TORCH_SINCE(14)
  bool supportsUserMetadata() override { return true; }
  void annotateMemory(const void* block, const std::string& metadata) override {
    Gpu* const gpu = Gpu::owner_of(block);
    gpu != nullptr ? gpu->journal.note(TraceEntry::ANNOTATE, gpu->pool.find(block), metadata)
                   : native->annotateMemory(block, metadata);
  }
#endif

 private:
  static caching::SnapshotInfo complete(caching::SnapshotInfo snapshot, MempoolId_t id,
                                        bool with_history) {
    for (Gpu* gpu : Gpu::all_open()) add_to_snapshot(snapshot, *gpu, id, with_history);
    return snapshot;
  }
  static void follow(const JournalRules& rules, bool clears) {
    Gpu::for_each_ever([=](Gpu& gpu) { gpu.journal.follow(rules, clears); });
  }
};

class WithPrivatePools : public WithDiagnostics {
 public:
  void beginAllocateToPool(DeviceIndex device, MempoolId_t id,
                           std::function<bool(cudaStream_t)> filter) override {
    pools(device).begin_routing(id, std::move(filter));
  }
  void endAllocateToPool(DeviceIndex device, MempoolId_t id) override {
    pools(device).end_routing(id);
  }
  void releasePool(DeviceIndex device, MempoolId_t id) override { pools(device).release(id); }
  int getPoolUseCount(DeviceIndex device, MempoolId_t id) override {
    return pools(device).users_of(id);
  }

#if JITALLOC_TORCH_SINCE(11)
  using Source = std::shared_ptr<caching::CUDAAllocator>;
  void setUseOnOOM(DeviceIndex device, MempoolId_t id, bool lends) override {
    pools(device).lend_when_short(id, lends);
  }
#else
  using Source = caching::CUDAAllocator*;
  void setUseOnOOM(DeviceIndex device, MempoolId_t id) override {
    pools(device).lend_when_short(id, true);
  }
#endif
  // Memory from a source such as NCCL's is not ours to give, and nor are whole segments.
  void createOrIncrefPool(DeviceIndex device, MempoolId_t id, Source source) override {
    if (pools(device).retain(id, source != nullptr)) native->createOrIncrefPool(device, id, source);
  }
  void setNoSplit(DeviceIndex device, MempoolId_t id) override {
    pools(device).hand_to_native(id);
    native->setNoSplit(device, id);
  }

  bool checkPoolLiveAllocations(DeviceIndex device, MempoolId_t id,
                                const std::unordered_set<void*>& expected) override {
    if (is_native(device, id)) return native->checkPoolLiveAllocations(device, id, expected);
    return Checkpoint(Gpu::at(device), id).has_exactly(expected);
  }
  std::shared_ptr<caching::AllocatorState> getCheckpointState(DeviceIndex device,
                                                              MempoolId_t id) override {
    if (is_native(device, id)) return native->getCheckpointState(device, id);
    return std::make_shared<Checkpoint>(Gpu::at(device), id);
  }
  caching::CheckpointDelta setCheckpointPoolState(
      DeviceIndex device, std::shared_ptr<caching::AllocatorState> state) override {
    const auto* const ours = dynamic_cast<const Checkpoint*>(state.get());
    return ours != nullptr ? ours->restore(Gpu::at(device))
                           : native->setCheckpointPoolState(device, state);
  }
#if JITALLOC_TORCH_SINCE(13)
  void markCaptureBegin(DeviceIndex device) override { native->markCaptureBegin(device); }
  void markCaptureEnd(DeviceIndex device) override { native->markCaptureEnd(device); }
  at::DataPtr allocateWithAddress(std::size_t bytes, void* address) override {
    Gpu* const gpu = Gpu::owner_of(address);
    return gpu != nullptr ? data_ptr(gpu->allocate_at(address, bytes), gpu->index)
                          : native->allocateWithAddress(bytes, address);
  }
#endif
#if JITALLOC_TORCH_SINCE(16)
  bool isCaptureContext(DeviceIndex device) override { return native->isCaptureContext(device); }
#endif

 private:
  static PrivatePools& pools(DeviceIndex device) { return Gpu::at(device).private_pools; }
  static bool is_native(DeviceIndex device, MempoolId_t id) {
    return pools(device).arena_of(id) == PrivatePools::kNative;
  }
};

class CudaAllocator final : public WithPrivatePools {
 public:
  std::string name() override { return "jitalloc"; }
  void init(int device_count) override { native->init(device_count); }
  bool initialized() override { return native->initialized(); }
  void enable(bool is_enabled) override;
  [[nodiscard]] bool isEnabled() const override { return native->isEnabled(); }

  at::DataPtr allocate(std::size_t bytes) override { return allocate_tensor(bytes); }
  [[nodiscard]] c10::DeleterFnPtr raw_deleter() const override { return delete_tensor; }
  void* raw_alloc(std::size_t bytes) override {
    return raw_alloc_with_stream(bytes, c10::cuda::getCurrentCUDAStream());
  }
  void* raw_alloc_with_stream(std::size_t bytes, cudaStream_t stream) override;
  void raw_delete(void* block) override;
  void recordStream(const at::DataPtr& tensor, CUDAStream stream) override;
  void* getBaseAllocation(void* block, std::size_t* bytes) override;

  double getMemoryFraction(DeviceIndex device) override;
  void setMemoryFraction(double fraction, DeviceIndex device) override;
  void emptyCache(MempoolId_t id) override;
  void cacheInfo(DeviceIndex device, std::size_t* largest_block) override;
  std::vector<caching::StreamSegmentSize> getExpandableSegmentSizes(DeviceIndex device) override {
    return native->getExpandableSegmentSizes(device);
  }

  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    native->copy_data(to, from, bytes);
  }
  void enablePeerAccess(DeviceIndex reader, DeviceIndex owner) override;
  cudaError_t memcpyAsync(void* to, int to_device, const void* from, int from_device,
                          std::size_t bytes, cudaStream_t stream, bool are_peers) override;

  caching::ShareableHandle shareIpcHandle(void* block) override;
  std::shared_ptr<void> getIpcDevPtr(std::string handle) override;
};

}  // namespace jitalloc::pytorch
