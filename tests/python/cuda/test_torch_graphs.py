import gc

import jitalloc
import pytest

torch = pytest.importorskip("torch")
MiB = 1 << 20


def empty(size):
    return torch.empty(size, dtype=torch.uint8, device="cuda")


def on_gpu(value, size=8 * MiB):
    return torch.full((size,), value, dtype=torch.uint8).cuda()


def graph_bytes():
    gc.collect()
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    return jitalloc.statistics().graph_bytes


@pytest.mark.parametrize("forks", [False, True])
def test_a_graph_keeps_its_memory_to_itself(forks):
    source, before = on_gpu(1), graph_bytes()
    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with torch.cuda.graph(graph):
        result = source.clone()
        for _ in range(10):
            result = result.clone()
        if forks:
            side.wait_stream(torch.cuda.current_stream())
            result.record_stream(side)
            with torch.cuda.stream(side):
                result = result.clone()
            torch.cuda.current_stream().wait_stream(side)
    assert 0 < graph_bytes() - before <= 20 * MiB

    others = [on_gpu(9) for _ in range(6)]
    source.copy_(on_gpu(5))
    graph.replay()
    assert (result.cpu() == 5).all() and all((other.cpu() == 9).all() for other in others)
    del graph
    assert graph_bytes() == before
    assert (result.cpu() == 5).all()


def test_graphs_share_a_pool():
    source, before = on_gpu(1, 40 * MiB), graph_bytes()
    handle, graphs = torch.cuda.graph_pool_handle(), [torch.cuda.CUDAGraph() for _ in range(4)]
    for graph in graphs:
        with torch.cuda.graph(graph, pool=handle):
            source.clone()
    assert 40 * MiB <= graph_bytes() - before <= 44 * MiB


def test_a_graph_keeps_the_pinned_memory_that_it_copies():
    graph, result = torch.cuda.CUDAGraph(), on_gpu(0)
    source = torch.full((8 * MiB,), 3, dtype=torch.uint8).pin_memory()
    with torch.cuda.graph(graph):
        result.copy_(source, non_blocking=True)
    del source
    others = [torch.zeros(8 * MiB, dtype=torch.uint8).pin_memory() for _ in range(4)]
    graph.replay()
    assert (result.cpu() == 3).all() and others


def test_a_mem_pool_has_its_own_segments():
    pool = torch.cuda.MemPool()
    with torch.cuda.use_mem_pool(pool):
        inside = empty(6 * MiB)
        assert pool.use_count() == 2
    address = inside.data_ptr()
    (segment,) = pool.snapshot()
    assert (segment["address"], segment["allocated_size"]) == (address, 6 * MiB)
    del inside
    assert empty(6 * MiB).data_ptr() != address
    with torch.cuda.use_mem_pool(pool):
        assert empty(6 * MiB).data_ptr() == address


def test_a_mem_pool_can_lend_when_memory_is_short(limit):
    pool = torch.cuda.MemPool(use_on_oom=True)
    with torch.cuda.use_mem_pool(pool):
        address = empty(40 * MiB).data_ptr()
    limit(0)
    assert empty(40 * MiB).data_ptr() == address


def test_a_mem_pool_with_its_own_source_is_left_to_pytorch():
    import ctypes

    driver, asked = ctypes.CDLL("libcuda.so.1"), []

    @ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_void_p)
    def allocate(size, device, stream):
        address = ctypes.c_void_p()
        driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size))
        asked.append(address.value)
        return address.value

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_void_p)
    def free(address, size, device, stream):
        asked.remove(address)
        driver.cuMemFree_v2(ctypes.c_void_p(address))

    source = torch._C._cuda_customAllocator(
        *(ctypes.cast(f, ctypes.c_void_p).value for f in (allocate, free))
    )
    pool, before = torch.cuda.MemPool(source), torch.cuda.memory_allocated()
    with torch.cuda.use_mem_pool(pool):
        tensor = empty(20 * MiB)
    assert asked == [tensor.data_ptr()] == [segment["address"] for segment in pool.snapshot()]
    assert torch.cuda.memory_allocated() == before + 20 * MiB
    del tensor, pool
    assert not asked


def test_a_checkpoint_restores_a_pools_blocks():
    graph = torch.cuda.CUDAGraph()
    source = on_gpu(1, MiB)
    with torch.cuda.graph(graph):
        outputs = [source.clone() for _ in range(3)]
        del outputs[1]
    addresses = {output.data_ptr() for output in outputs}
    state = torch._C._cuda_getCheckpointState(0, graph.pool())
    del outputs
    assert torch._C._cuda_checkPoolLiveAllocations(0, graph.pool(), set())
    torch._C._cuda_setCheckpointPoolState(0, state, [], [])
    assert torch._C._cuda_checkPoolLiveAllocations(0, graph.pool(), addresses)
    for address in addresses:
        torch.cuda.caching_allocator_delete(address)


def test_graph_trees_branch_after_a_replay():
    """This is what mode="reduce-overhead" runs its kernels in."""
    from torch._inductor import config, cudagraph_trees

    source = on_gpu(0)  # a static input, since others are copied in by a kernel

    def graphed(function, outputs, static=()):
        def boxed(inputs):
            (tensor,) = inputs
            inputs.clear()
            return function(tensor)

        return cudagraph_trees.cudagraphify_impl(
            boxed,
            [source],
            static,
            device_index=0,
            is_backward=False,
            is_inference=True,
            stack_traces=[None] * outputs,
        )

    with config.patch({"triton.slow_path_cudagraph_asserts": True}):
        trunk = graphed(lambda x: [x.clone().clone(), x.clone()], 2, static=(0,))
        branches = [graphed(lambda x, n=n: [x.clone() for _ in range(n)], n) for n in (1, 3)]
        for step in range(10):
            torch.compiler.cudagraph_mark_step_begin()
            first, second = trunk([source.copy_(on_gpu(step))])
            leaves = branches[step // 5]([first])
            assert all((tensor.cpu() == step).all() for tensor in (second, *leaves))
            del first, second, leaves
        assert cudagraph_trees.get_manager(0).debug_checkpointing_counter > 0
    cudagraph_trees.reset_cudagraph_trees()


def train(model, steps, make_batch):
    optimizer = torch.optim.Adam(model.parameters())
    for step in range(steps):
        torch.compiler.cudagraph_mark_step_begin()
        optimizer.zero_grad()
        loss = model(make_batch(step)).square().mean()
        loss.backward()
        optimizer.step()
    return loss.item()


def perceptron():
    torch.manual_seed(0)
    layers = [
        torch.nn.Linear(256, 256, bias=False),
        torch.nn.ReLU(),
        torch.nn.Linear(256, 8, bias=False),
    ]
    return torch.nn.Sequential(*layers).cuda()


def test_a_compiled_model_trains_in_graphs():
    before = graph_bytes()
    train(
        torch.compile(perceptron(), backend="cudagraphs"),
        5,
        lambda _: torch.ones(64, 256, device="cuda"),
    )
    assert graph_bytes() > before
    torch.compiler.reset()


@pytest.mark.kernels
def test_reduce_overhead_matches_eager():
    def batch(step):
        return torch.full((64, 256), step / 10, device="cuda")

    compiled = torch.compile(perceptron(), mode="reduce-overhead")
    assert train(compiled, 6, batch) == pytest.approx(train(perceptron(), 6, batch), rel=1e-2)


@pytest.mark.kernels
def test_cudnn_benchmarks_within_the_limit(limit):
    convolution, images = (
        torch.nn.Conv2d(64, 64, 3).cuda(),
        torch.randn(16, 64, 56, 56, device="cuda"),
    )
    limit(256 * MiB)
    with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=False):
        result = convolution(images).cpu()
    torch.testing.assert_close(result, convolution.cpu()(images.cpu()), atol=1e-3, rtol=1e-3)


@pytest.mark.kernels
def test_nccl_reduces_pool_memory(tmp_path):
    torch.distributed.init_process_group("nccl", f"file://{tmp_path}/store", rank=0, world_size=1)
    tensor = torch.ones(8 * MiB, device="cuda")
    gathered = torch.empty_like(tensor)
    torch.distributed.all_reduce(tensor)
    torch.distributed.all_gather_into_tensor(gathered, tensor)
    assert gathered.sum().item() == 8 * MiB
    torch.distributed.destroy_process_group()


def test_a_graph_replays_after_its_inputs_have_slept():
    with jitalloc.tag("weights", sleepable=True):
        weights = on_gpu(3)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph), jitalloc.tag("activations"):
        result = weights.clone()
    assert jitalloc.sleep("weights") >= 8 * MiB
    with pytest.raises(jitalloc.InvalidArgument, match="NCCL"):
        jitalloc.sleep("activations")
    jitalloc.wake("weights")
    graph.replay()
    assert (result.cpu() == 3).all()
