"""Replays traces through c10::Allocator on the null GPU, beside PyTorch's own allocator."""

from __future__ import annotations

import ctypes
import gzip
import statistics
import sys
from pathlib import Path

from harness import ROOT, best_in_turns, measure, print_figure, print_heading


def read_trace(path: str) -> tuple[list[int], list[int], list[int]]:
    """Each event's slot, its size or for a free -1, and its stream's number."""
    slots, sizes, streams = [], [], []
    slot_of: dict[str, int] = {}
    stream_of: dict[str, int] = {}
    for row in gzip.decompress(Path(path).read_bytes()).decode().splitlines()[1:]:
        _, _, action, pointer, size, stream = row.split(",")
        slots.append(slot_of.setdefault(pointer, len(slot_of)))
        sizes.append(int(size) if action == "allocate" else -1)
        streams.append(stream_of.setdefault(stream, len(stream_of)))
    # Pointers that are never live together can share a slot, which keeps the table small.
    spare: list[int] = []
    taken: dict[int, int] = {}
    for index, (pointer_number, size_or_free) in enumerate(zip(slots, sizes, strict=True)):
        if size_or_free >= 0:
            slots[index] = taken[pointer_number] = spare.pop() if spare else len(taken)
        else:
            slots[index] = taken.pop(pointer_number)
            spare.append(slots[index])
    return slots, sizes, streams


def replay(traces: list[str]) -> list[list[float]]:
    import torch
    from jitalloc._adapters import _extensions
    from jitalloc._adapters.torch import cuda_headers

    torch.cuda.init()
    source = Path(__file__).with_name("torch_player.cpp")
    player = ctypes.CDLL(str(_extensions.build(source, ["c10", "c10_cuda"], cuda_headers())))
    figures = []
    for trace in traces:
        columns = [(ctypes.c_int64 * len(column))(*column) for column in read_trace(trace)]
        result = (ctypes.c_double * 2)()
        player.play(ctypes.c_size_t(len(columns[0])), *columns, result)
        figures.append(list(result))
        torch.cuda.empty_cache()
    return figures


def main(traces: list[str]) -> None:
    def run(with_pool: bool, settings: str = "") -> list[list[float]]:
        figures: list[list[float]] = measure(
            __file__,
            "--replay",
            *traces,
            driver="null",
            with_pool=with_pool,
            PYTORCH_CUDA_ALLOC_CONF=settings,
        )
        return figures

    ours, *modes = best_in_turns(
        lambda: run(True), lambda: run(False), lambda: run(False, "expandable_segments:True")
    )
    theirs = [min(both) for both in zip(*modes, strict=True)]
    print_heading("ns per allocate or free", "faster mode")
    for trace, one, other in zip(traces, ours, theirs, strict=True):
        print_figure(Path(trace).name, one[0], other[0])
    our_median, their_median = (
        statistics.median(row[0] for row in side) for side in (ours, theirs)
    )
    print_figure("median", our_median, their_median, target=4)
    print_figure(
        "driver calls in 1,000 warm operations",
        *(1000 * statistics.median(row[1] for row in side) for side in (ours, theirs)),
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--replay"]:
        print(replay(sys.argv[2:]))
    else:
        main(sys.argv[1:] or [str(ROOT / "examples/traces/train_fixed.csv.gz")])
