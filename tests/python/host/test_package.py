import signal
import threading
import time

import jitalloc
import numpy as np
import pytest

MiB = 1 << 20
allocate = jitalloc.Allocator("tests").allocate


def test_tags_nest_and_show_in_dumps(held_by, tmp_path):
    with jitalloc.tag("outer"):
        with jitalloc.tag("inner é"):
            blocks = [allocate(100)]
        blocks.append(allocate(20))
    assert [held_by("tags", "inner é"), held_by("tags", "outer")] == [100, 20]
    assert held_by("libraries", "tests") == 120
    jitalloc.save_dump(tmp_path / "dump.json")
    assert "outer" in (tmp_path / "dump.json").read_text()
    for block in blocks:
        jitalloc.deallocate(block)
    with pytest.raises(ValueError, match="already free"):
        jitalloc.deallocate(blocks[0])


def test_a_reservation_serves_only_those_who_use_it(limit):
    limit(64 * MiB)
    with jitalloc.reserve("60MiB") as reservation:
        jitalloc.deallocate(allocate(50 * MiB))
    reservation = jitalloc.reserve(60 * MiB, name="task")
    with pytest.raises(MemoryError, match='"task" holds 60 MiB'):
        allocate(50 * MiB)
    reservation.release()
    jitalloc.deallocate(allocate(50 * MiB))


def test_a_wait_lets_other_threads_run(limit):
    limit(64 * MiB)
    block = allocate(60 * MiB)
    with pytest.raises(jitalloc.OutOfMemory, match="deadline"):
        jitalloc.reserve(60 * MiB, timeout=0.01)
    threading.Timer(0.1, jitalloc.deallocate, [block]).start()
    jitalloc.reserve(60 * MiB, timeout=None).release()


def interrupt_soon():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()


def test_ctrl_c_ends_a_wait_for_memory(limit):
    limit(64 * MiB)
    block = allocate(60 * MiB)
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        jitalloc.reserve(60 * MiB, timeout=None)
    while jitalloc.dump()["devices"][0]["waiters"]:
        time.sleep(0.01)
    jitalloc.deallocate(block)


def test_ctrl_c_ends_a_wait_for_a_view():
    shared = jitalloc.Object(4)
    is_held, may_go = threading.Event(), threading.Event()

    def hold():
        with shared.view("write"):
            is_held.set()
            may_go.wait()

    holder = threading.Thread(target=hold)
    holder.start()
    is_held.wait()
    with pytest.raises(TimeoutError), shared.view(timeout=0.12):
        pass
    interrupt_soon()
    with pytest.raises(KeyboardInterrupt), shared.view():
        pass
    may_go.set()
    holder.join()


def test_objects_spill_and_come_back(limit):
    limit(20 * MiB)
    arrays = [jitalloc.Object((2048, 1024), np.float32) for _ in range(5)]
    for number, array in enumerate(arrays):
        with array.view("write", np.s_[1::2, :3]) as view:
            np.from_dlpack(view)[:] = number
    assert sum(array.placement.device == 0 for array in arrays) <= 2
    for number, array in enumerate(arrays):
        with array.view() as view:
            assert np.from_dlpack(view).sum() == 3072 * number


def test_a_tensor_that_outlives_its_block_stays_in_place(limit):
    limit(20 * MiB)
    first, second = (jitalloc.Object(12 * MiB, "uint8") for _ in range(2))
    with first.view("write") as view:
        kept = np.from_dlpack(view)
        kept[:] = 7
    with pytest.raises(ValueError, match="has ended"):
        np.from_dlpack(view)
    first.destroy()
    with pytest.raises(MemoryError), second.view():
        pass
    assert kept.min() == kept.max() == 7
    del kept
    with second.view(into=np.from_dlpack) as zeros:
        assert not zeros.any()


def test_an_adopted_array_is_up_to_date_after_destroy():
    array = np.arange(6.0).reshape(2, 3).T
    adopted = jitalloc.Object.adopt(array)
    with adopted.view("write") as view:
        np.from_dlpack(view)[2] += 10
    adopted.destroy()
    assert array.tolist() == [[0, 3], [1, 4], [12, 15]]
    with pytest.raises(ValueError):
        jitalloc.Object.adopt(np.zeros(8)[::2])


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: jitalloc.install("pytorch"),
        lambda: jitalloc.set_limit("lots"),
        lambda: jitalloc.statistics(7),
        lambda: jitalloc.reserve(1, timeout=-1),
        lambda: jitalloc.Object(4, "text"),
        lambda: jitalloc.Object(-4),
        lambda: jitalloc.Object(4).view("append").__enter__(),
        lambda: jitalloc.Object(4).view("read", 2).__enter__(),
        lambda: jitalloc.Object(4).view("read", np.s_[::-1]).__enter__(),
        lambda: jitalloc.sleep("misspelt"),
        lambda: jitalloc.wake("misspelt"),
    ],
)
def test_mistakes_are_value_errors(mistake):
    with pytest.raises(jitalloc.InvalidArgument):
        mistake()
