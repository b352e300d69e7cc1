"""Recording, PyTorch's snapshots, and the search for a limit."""

import csv
import pickle
import re
import time
from pathlib import Path

import pytest

MiB = 1 << 20
OUTSIDE = Path(__file__).resolve().parents[3] / "shared/traces/public"


def test_a_recorded_run_replays_to_the_same_peak(start, jitalloc, tmp_path):
    trace = tmp_path / "trace.csv"
    target = start(JITALLOC_RECORD=trace)
    peak = int(target("churn 40000 1"))
    block = target("allocate 5")
    assert (target("free", block), target("free", block)) == ("0", "1")
    target("allocate", 300 * MiB)
    target.finish()

    report = jitalloc.json("replay", trace)
    assert (report["events"], report["peak_live_bytes"]) == (80002, peak)
    *_, allocated, freed, refused = csv.DictReader(trace.read_text().splitlines())
    assert re.fullmatch(r"\d\d:\d\d:\d\d\.\d{6}", allocated.pop("Time"))
    assert allocated == {
        "Thread": str(target.pid),
        "Action": "allocate",
        "Pointer": hex(int(block)),
        "Size": "5",
        "Stream": "0x0",
    }
    assert (freed["Size"], refused["Action"], refused["Pointer"]) == (
        "5",
        "allocate failure",
        "(nil)",
    )


def test_threads_record_in_an_order_that_replays(start, jitalloc, tmp_path):
    target = start(JITALLOC_RECORD=tmp_path / "trace.csv")
    target("churn 10000 4")
    target.finish()
    assert jitalloc.json("replay", tmp_path / "trace.csv")["events"] == 80000


def test_a_killed_process_leaves_a_readable_file(start, jitalloc, tmp_path):
    trace = tmp_path / "trace.csv"
    target = start(JITALLOC_RECORD=trace)
    target("allocate 1")
    target.process.stdin.write(b"churn 1000000000 2\n")
    target.process.stdin.flush()
    while trace.stat().st_size < MiB:
        time.sleep(0.001)
    target.process.kill()
    target.process.wait()
    assert jitalloc.json("replay", trace)["events"] > 10000

    header, first, second = trace.read_bytes().split(b"\n")[:3]
    for length in range(1, second.rindex(b",") + 2):
        cut = b"\n".join([header, first, second[:length]])
        assert jitalloc.json("replay", "-", input=cut)["events"] == 1


def test_no_process_overwrites_another_ones_trace(start, jitalloc, tmp_path):
    targets = [start(JITALLOC_RECORD=tmp_path / "t.csv", **env) for env in ({}, {}, {"RANK": 1})]
    for bytes_, target in enumerate(targets, 1):
        target("allocate", bytes_)
    targets[0]("fork")
    targets[0]("allocate 1000")
    targets[0]("exit")
    for target in targets:
        target.finish()
    names = ["t.csv", f"t.pid{targets[1].pid}.csv", "t.rank1.csv"]
    assert [jitalloc.json("replay", tmp_path / name)["peak_live_bytes"] for name in names] == [
        1,
        2,
        3,
    ]


def test_a_trace_that_cannot_be_written_is_a_bad_setting(start, tmp_path):
    assert "record: cannot write" in start(JITALLOC_RECORD=tmp_path / "no/t.csv")("allocate 1")
    assert "plain text" in start(JITALLOC_RECORD=tmp_path / "t.csv.gz")("allocate 1")


def test_fit_finds_a_limit_below_which_all_fail(jitalloc):
    rows = [f"1,0,allocate,{i + 1:#x},{MiB // 4},0" for i in range(64)]
    rows += [f"1,0,free,{i + 1:#x},0,0" for i in range(64) if i % 16]
    trace = "\n".join([*rows, f"1,0,allocate,0x999,{20 * MiB},0"]).encode()
    report = jitalloc.json("replay", "-", "--fit", input=trace)
    assert (report["limit_bytes"], report["every_lower_limit_fails"]) == (28 * MiB, True)
    jitalloc("replay", "-", "--limit", "28MiB", input=trace)
    assert "trapped bytes" in jitalloc("replay", "-", "--limit", "26MiB", input=trace, status=1)


def snapshot(devices=1):
    def event(action, addr, size):
        return {
            "action": action,
            "addr": addr,
            "size": size,
            "stream": 0,
            "time_us": -1.5,
            "frames": frames,
        }

    frames = [{"filename": "train.py", "line": 7, "name": "step"}]
    base = 0x7F00_0000_0000
    states = ["active_allocated", "inactive", "active_allocated"]
    blocks = [{"size": 512, "requested_size": 100, "state": state} for state in states]
    events = [
        event("alloc", base + 512, 20),
        event("free_requested", base + 4096, 3000),
        event("free_completed", base + 4096, 3000),
        event("free_requested", base + 512, 20),
        event("alloc", base + 1024, 100),
        {"action": "oom", "size": 1 << 70, "device_free": 0},
    ]
    segment = {
        "device": 0,
        "address": base,
        "stream": 0,
        "segment_pool_id": (0, 0),
        "blocks": blocks,
    }
    return {"segments": [segment], "device_traces": [events] * devices + [[]]}


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_a_snapshot_replays_with_the_blocks_from_before_its_history(jitalloc, protocol):
    report = jitalloc.json("replay", "-", input=pickle.dumps(snapshot(), protocol))
    assert (report["events"], report["peak_live_bytes"]) == (6, 3120)


def test_a_snapshot_of_several_devices_needs_a_choice(jitalloc):
    data = pickle.dumps(snapshot(devices=2))
    assert "0, 1; choose one with --device" in jitalloc("replay", "-", input=data, status=2)
    assert jitalloc.json("replay", "-", "--device", 1, input=data)["peak_live_bytes"] == 3020


def test_no_code_in_a_pickle_runs(jitalloc, tmp_path):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    for data, cause in [
        (pickle.dumps(snapshot() | {"more": Touches()}), "Python objects"),
        (pickle.dumps(snapshot())[:-9], "cut short"),
        (pickle.dumps({"weights": [1]}), "not a PyTorch memory snapshot"),
    ]:
        assert cause in jitalloc("replay", "-", input=data, status=2)
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(not OUTSIDE.exists(), reason="there are no outside traces")
@pytest.mark.parametrize("name", ["cs336_short", "decomfl"])
def test_real_snapshots_match_their_logs(jitalloc, name):
    ours, theirs = (
        jitalloc.json("replay", OUTSIDE / f"{name}.{kind}") for kind in ("pickle", "csv.gz")
    )
    assert ours["peak_live_bytes"] == theirs["peak_live_bytes"]
