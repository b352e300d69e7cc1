"""Times PyTorch's and NumPy's copies for `jitalloc-bench copy`, which describes them as JSON."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import json
import mmap
import sys
import timeit
from collections.abc import Callable
from typing import Any

TYPES = {1: "uint8", 2: "int16", 4: "float32", 8: "float64", 16: "complex128"}


def best_ns(call: Callable[[], object], repeats: int, rounds: int) -> float:
    return min(timeit.repeat(call, number=repeats, repeat=rounds + 1)[1:]) / repeats * 1e9


def measure(case: dict[str, Any], numpy: Any, torch: Any) -> dict[str, float]:
    size = case["element_bytes"]

    def array(side: dict[str, Any]) -> Any:
        storage = mmap.mmap(-1, side["bytes"], mmap.MAP_PRIVATE)
        numpy.frombuffer(storage, "uint8").fill(1)
        strides = [stride * size for stride in side["strides"]]
        kind = TYPES.get(size, f"V{size}")
        return numpy.ndarray(case["extents"], kind, storage, side["offset"] * size, strides)

    to, source = array(case["to"]), array(case["from"])
    calls = {"numpy": functools.partial(numpy.copyto, to, source)}
    if torch and size in TYPES and min(source.strides) >= 0:
        calls["torch"] = functools.partial(torch.from_numpy(to).copy_, torch.from_numpy(source))
    return {name: best_ns(call, case["repeats"], case["rounds"]) for name, call in calls.items()}


def main() -> None:
    numpy, torch = (
        importlib.import_module(name) if importlib.util.find_spec(name) else None
        for name in ("numpy", "torch")
    )
    if torch:
        torch.set_num_threads(int(sys.argv[1]))
    print(
        json.dumps(
            [measure(case, numpy, torch) if numpy else {} for case in json.loads(sys.argv[2])]
        )
    )


if __name__ == "__main__":
    main()
