import ctypes
import pickle
import subprocess

import jitalloc
import pytest

torch = pytest.importorskip("torch")
MiB = 1 << 20
two_gpus = pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")


def empty(size, device="cuda"):
    return torch.empty(size, dtype=torch.uint8, device=device)


def pinned(value, size=4 * MiB):
    return torch.full((size,), value, dtype=torch.uint8).pin_memory()


def test_scenario_13_a_typed_error_and_an_exact_peak(limit):
    assert torch.cuda.get_allocator_backend() == "jitalloc"
    empty(1)
    limit(256 * MiB)
    seen = []
    torch._C._cuda_attach_out_of_memory_observer(lambda *figures: seen.append(figures[1]))
    torch.cuda.reset_peak_memory_stats()
    torch.cuda.reset_accumulated_memory_stats()
    before = torch.cuda.memory_allocated()
    with pytest.raises(torch.OutOfMemoryError, match=r"^CUDA out of memory\..*The cause is demand"):
        empty(512 * MiB)
    tensor = empty(256 * MiB)
    assert torch.accelerator.memory_allocated() == before + 256 * MiB
    del tensor
    stats = torch.cuda.memory_stats()
    assert torch.cuda.max_memory_allocated() == before + 256 * MiB
    assert (stats["num_ooms"], stats["allocation.all.freed"], seen) == (1, 1, [512 * MiB])
    assert "Allocated memory" in torch.cuda.memory_summary()


@pytest.mark.parametrize("module", [torch.cuda, torch.accelerator])
def test_empty_cache_gives_pages_back(module):
    empty(300 * MiB)
    before = module.memory_reserved()
    module.empty_cache()
    assert module.memory_reserved() <= before - 250 * MiB


def test_a_memory_fraction_is_the_pools_limit():
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction(0.25)
    try:
        assert torch.cuda.get_per_process_memory_fraction() == pytest.approx(0.25)
        with pytest.raises(torch.OutOfMemoryError):
            empty(total // 3)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    empty(total // 3)


@pytest.mark.simulated
@pytest.mark.parametrize("side_stream", [False, True])
def test_a_warm_tensor_makes_no_driver_call(driver_calls, side_stream):
    calls = ["cuEventRecord", "cuEventQuery", "cuStreamGetId", "cuMemCreate", "cuMemMap"]
    with torch.cuda.stream(torch.cuda.Stream() if side_stream else None):
        empty(MiB)
        before = driver_calls(*calls)
        for _ in range(2000):
            empty(MiB)
        assert driver_calls(*calls) - before < 20  # the service thread's


def external_stream():
    handle = ctypes.c_void_p()
    assert ctypes.CDLL("libcuda.so.1").cuStreamCreate(ctypes.byref(handle), 1) == 0
    return torch.cuda.ExternalStream(handle.value)


@pytest.mark.parametrize("make_stream", [torch.cuda.Stream, external_stream])
def test_record_stream_covers_work_until_the_free(make_stream, limit):
    ones, twos, result = pinned(1), pinned(2), pinned(0)
    tensor = ones.cuda()
    side = make_stream()
    tensor.record_stream(side)
    with torch.cuda.stream(side):
        result.copy_(tensor, non_blocking=True)
    limit(0)
    del tensor
    assert twos.cuda().cpu()[0] == 2
    side.synchronize()
    assert (result == 1).all()


def test_a_tensor_may_outlive_its_external_stream():
    empty(1)
    stream = external_stream()
    with torch.cuda.stream(stream):
        tensor = pinned(5).to("cuda", non_blocking=True)
    assert ctypes.CDLL("libcuda.so.1").cuStreamDestroy_v2(ctypes.c_void_p(stream.cuda_stream)) == 0
    before = torch.cuda.memory_allocated()
    del tensor
    torch.cuda.empty_cache()
    assert torch.cuda.memory_allocated() == before - 4 * MiB


@pytest.mark.parametrize("device", [0, pytest.param(1, marks=two_gpus)])
def test_a_pinned_tensor_is_not_reused_under_its_copy(device, held_by):
    source = pinned(1)
    assert source.is_pinned() and held_by("libraries", "PyTorch", "staging") >= 4 * MiB
    assert torch.cuda.host_memory_stats()["active_bytes.current"] >= 4 * MiB
    copy = source.to(device, non_blocking=True)
    del source
    others = [pinned(2) for _ in range(8)]
    assert (copy.cpu() == 1).all() and others


@two_gpus
def test_copies_between_devices():
    numbers = torch.arange(100_000)
    there = numbers.to(0).to(1)
    assert torch.equal(there.to(0).cpu(), numbers)
    assert jitalloc.statistics(1).live_bytes >= numbers.nbytes


def test_raw_allocations():
    before = torch.cuda.memory_allocated()
    address = torch.cuda.caching_allocator_alloc(1000)
    assert torch.cuda.memory_allocated() == before + 1000
    torch.cuda.caching_allocator_delete(address)
    with pytest.raises(RuntimeError, match="already free"):
        torch.cuda.caching_allocator_delete(address)


def test_the_profiler_sees_tensors():
    with torch.profiler.profile(
        activities=[torch.profiler.ProfilerActivity.CPU], profile_memory=True
    ) as profile:
        kept = empty(3 * MiB)
    assert max(event.device_memory_usage for event in profile.events()) == kept.numel()


def test_a_snapshot_has_python_stacks_and_opens_in_pytorchs_viewer(tmp_path):
    from torch.cuda import _memory_viz

    def make_the_large_one():
        return empty(70 * MiB)

    torch.cuda.empty_cache()
    torch.cuda.memory._record_memory_history(stacks="python")
    kept = make_the_large_one()
    empty(200 * MiB)
    torch.cuda.empty_cache()
    torch.cuda.memory._dump_snapshot(tmp_path / "snapshot.pickle")
    torch.cuda.memory._record_memory_history(None)

    snapshot = pickle.loads((tmp_path / "snapshot.pickle").read_bytes())
    segments = [segment for segment in snapshot["segments"] if segment["device"] == 0]
    assert all(sum(b["size"] for b in s["blocks"]) == s["total_size"] for s in segments)
    assert sum(segment["total_size"] for segment in segments) == torch.cuda.memory_reserved()
    (block,) = (b for s in segments for b in s["blocks"] if b["address"] == kept.data_ptr())
    assert "make_the_large_one" in [frame["name"] for frame in block["frames"]]
    actions = [entry["action"] for entry in snapshot["device_traces"][0]]
    assert (
        actions.index("segment_map")
        < actions.index("alloc")
        < actions.index("free_completed")
        < actions.index("segment_unmap")
    )
    assert "make_the_large_one" in _memory_viz.segments(
        snapshot, format_flamegraph=lambda lines: lines
    )
    assert "70.0MiB" in _memory_viz.trace(snapshot) and _memory_viz.segsum(snapshot)

    command = [jitalloc.__path__[0] + "/bin/jitalloc", "replay", "--device=0", "--json"]
    assert b'"events"' in subprocess.check_output([*command, tmp_path / "snapshot.pickle"])


def test_installing_too_late_says_what_to_do(run_script):
    source = "import torch, jitalloc; torch.empty(1, device='cuda'); jitalloc.install()"
    assert "before the first use of the GPU" in run_script(source, under_run=False, status=1)


SHARING = """
    import torch, torch.multiprocessing as mp, jitalloc

    def child(tensor, answers):
        assert torch.cuda.get_allocator_backend() == "jitalloc"
        answers.put(tensor.cpu()[-3:].tolist())
        tensor[:2].copy_(torch.tensor([7, 8]))
        torch.cuda.synchronize()

    if __name__ == "__main__":
        jitalloc.install()
        neighbour = torch.empty(300_000, device="cuda")
        tensor = torch.arange(3_000_000).cuda()[1:]
        context = mp.get_context("spawn")
        answers = context.Queue()
        process = context.Process(target=child, args=(tensor, answers))
        process.start()
        process.join()
        print(process.exitcode, answers.get(timeout=5), tensor.cpu()[:3].tolist())
"""


def test_a_tensor_is_shared_with_a_spawned_process(run_script):
    assert run_script(SHARING, under_run=False) == "0 [2999997, 2999998, 2999999] [7, 8, 3]\n"


def test_tracked_objects_go_to_and_from_torch(limit):
    objects = [jitalloc.Object(12 * MiB, torch.uint8) for _ in range(4)]
    stream = torch.cuda.Stream()
    limit(30 * MiB)
    for number, one in enumerate(objects):
        with one.view("overwrite", stream=stream.cuda_stream, into=torch.from_dlpack) as tensor:
            tensor.copy_(pinned(number, 12 * MiB), non_blocking=True)
        del tensor
    for number, one in enumerate(objects):
        with one.view(device=jitalloc.HOST) as view:
            assert (torch.from_dlpack(view) == number).all()

    theirs = torch.arange(10).cuda()
    with jitalloc.Object.adopt(theirs).view(device=jitalloc.HOST) as view:
        assert torch.from_dlpack(view).tolist() == list(range(10))


def test_kept_weights_reach_the_gpu_one_at_a_time(limit):
    model = torch.nn.Sequential(*(torch.nn.Linear(2048, 1024) for _ in range(6)))
    expected = [layer.weight.detach().clone() for layer in model]
    empty(1)
    limit(20 * MiB)
    jitalloc.keep_weights(model, "cuda")
    assert all(
        torch.equal(layer.weight.cpu(), weight)
        for layer, weight in zip(model, expected, strict=True)
    )
