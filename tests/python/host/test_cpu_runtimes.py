import threading

import jitalloc
import numpy as np
import pytest

MiB = 1 << 20
torch = pytest.importorskip("torch")


@pytest.fixture(scope="module", autouse=True)
def from_before():
    things = np.arange(1000), torch.ones(100, 100).to_mkldnn()
    jitalloc.install()
    return list(things)


def test_what_was_made_before_is_resized_and_freed_by_its_own_allocator(from_before):
    array = from_before.pop(0)
    array.resize(5000, refcheck=False)
    assert array[999] == 999
    live = jitalloc.statistics().live_bytes
    del array
    from_before.clear()
    assert jitalloc.statistics().live_bytes == live


def test_numpy_uses_the_pool_in_every_thread(held_by):
    arrays = []
    before = held_by("libraries", "NumPy")
    thread = threading.Thread(target=lambda: arrays.append(np.empty(MiB, np.uint8)))
    thread.start()
    thread.join()
    assert held_by("libraries", "NumPy") == before + MiB


@pytest.mark.parametrize("size", [1, 5000, 40 * MiB + 77])
def test_numpy_zeros_are_zero_in_memory_that_was_used(size):
    neighbour = np.full(MiB + 300, 9, np.uint8)
    np.full(size, 255, np.uint8)
    assert not np.zeros(size, np.uint8).any() and (neighbour == 9).all()


def test_numpy_resizes_keep_the_contents():
    random = np.random.default_rng(1)
    array = np.arange(10)
    for size in random.integers(10, 5000, 200):
        old = array.size
        array.resize(size, refcheck=False)
        assert not array[old:].any()
        array[old:] = np.arange(old, size)
        assert (array == np.arange(size)).all()


def test_the_limit_gives_each_runtime_its_own_error(limit):
    limit(64 * MiB)
    with pytest.raises(torch.OutOfMemoryError, match="The cause is demand"):
        torch.empty(128 * MiB, dtype=torch.uint8)
    with pytest.raises(MemoryError):
        np.empty(128 * MiB, np.uint8)
    assert torch.ones(MiB).sum() == MiB


def test_the_profiler_sees_cpu_tensors():
    with torch.profiler.profile(profile_memory=True) as profile:
        kept = torch.empty(MiB, dtype=torch.uint8)
    assert max(event.cpu_memory_usage for event in profile.events()) == kept.numel()


def test_a_model_larger_than_the_limit_gives_the_same_result(limit):
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(512, 8, batch_first=True)
    model = torch.nn.Sequential(
        torch.nn.Embedding(100, 512),
        torch.nn.TransformerEncoder(layer, 6),
        torch.nn.Linear(512, 100),
    ).eval()
    model[2].weight = model[0].weight
    tokens = torch.randint(100, (2, 9))
    with torch.no_grad():
        expected = model(tokens)
    state = {name: weight.clone() + 1 for name, weight in model[2].state_dict().items()}
    del layer

    jitalloc.keep_weights(model)
    limit(24 * MiB)
    with torch.inference_mode():
        assert torch.equal(model(tokens), expected)
    assert jitalloc.dump()["objects"]["spills"] > 0 and model[2].weight is model[0].weight
    model[2].load_state_dict(state)
    assert torch.equal(model[0].weight, state["weight"])


TRAINING = """
    import torch
    torch.manual_seed(0)
    data = torch.utils.data.TensorDataset(torch.randn(64, 3, 16, 16), torch.randint(4, (64,)))
    nn = torch.nn
    model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.Flatten(), nn.Linear(1568, 4))
    optimizer = torch.optim.AdamW(model.parameters())
    loader = torch.utils.data.DataLoader(data, 8, num_workers=2, multiprocessing_context="fork")
    for images, labels in loader:
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(loss.item().hex())
"""


def test_an_unchanged_script_trains_the_same_with_forked_workers(run_script, tmp_path):
    trace = tmp_path / "trace.csv"
    assert run_script(TRAINING, JITALLOC_RECORD=str(trace)) == run_script(TRAINING, under_run=False)
    assert trace.read_text().count("allocate") > 300


def test_run_keeps_the_exit_code_and_another_sitecustomize(run_script, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("import sys; sys.mark = 'theirs'")
    source = "import sys; print(sys.mark, 'numpy' in sys.modules, file=sys.stderr); sys.exit(7)"
    assert run_script(source, status=7, PYTHONPATH=[tmp_path / "site"]) == "theirs False\n"
    assert "JITALLOC_LIMIT" in run_script("", status=2, JITALLOC_LIMIT="150%")
    assert "no adapter" in run_script("", status=2, JITALLOC_ADAPTERS="tensorflow")
