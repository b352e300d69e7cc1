// Builds a graph's adjacency lists inside a kernel, with no need to count the edges first.
#include <jitalloc/jitalloc.hpp>

#include <cstdio>

using jitalloc::kernel::BlockMutex;
using jitalloc::kernel::Heap;

struct Vertex {
  unsigned* neighbours;
  unsigned degree;
};

// A list doubles when it is full. Several threads may add to one vertex, so each has a lock.
__global__ void add_edges(Heap heap, BlockMutex locks, Vertex* vertices, unsigned count) {
  const unsigned edge = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned from = edge * 2654435761U % count;
  locks.lock_exclusively(from);
  Vertex& vertex = vertices[from];
  bool has_room = (vertex.degree & (vertex.degree - 1)) != 0;
  if (!has_room) {
    auto* const longer = static_cast<unsigned*>(heap.malloc(2 * sizeof(unsigned) * vertex.degree));
    has_room = longer != nullptr;
    for (unsigned i = 0; has_room && i < vertex.degree; ++i) longer[i] = vertex.neighbours[i];
    if (has_room) heap.free(vertex.neighbours);
    if (has_room) vertex.neighbours = longer;
  }
  if (has_room) vertex.neighbours[vertex.degree++] = edge % count;
  locks.unlock_exclusively(from);
}

int main() try {
  using namespace jitalloc;
  constexpr unsigned kVertices = 50'000;
  if (hardware().backend != Backend::cuda) return std::puts("this example needs a GPU") < 0;
  DeviceHeap heap(pool(0), stager(0), 64 * MiB, nullptr);
  const BlockMutexArray locks(pool(0), stager(0), kVertices, nullptr);
  const Allocation vertices(pool(0), kVertices * sizeof(Vertex), nullptr);
  cudaMemsetAsync(vertices.data(), 0, vertices.size());

  add_edges<<<4096, 256>>>(heap.for_kernels(), locks.for_kernels(),
                           static_cast<Vertex*>(vertices.data()), kVertices);

  const HeapStatistics built = heap.statistics();
  std::printf("%zu lists in %s\n", built.live_blocks, format_bytes(built.live_bytes).c_str());
  return built.live_blocks == kVertices && built.refusals == 0 && built.faults.count == 0 ? 0 : 1;
} catch (const jitalloc::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
