"""Times each adapter beside its runtime's own allocator, through the runtime's Python interface.

Arguments choose among the cases by their words. Each figure is from a process of its own.
Without a GPU, the CUDA runtimes run on the null GPU.
"""

from __future__ import annotations

import functools
import importlib
import importlib.util
import sys
import timeit
from collections.abc import Callable
from typing import Any

from harness import Driver, best_in_turns, measure, print_figure, print_heading

SIZES = {"1 KiB": 1 << 10, "1 MiB": 1 << 20, "64 MiB": 64 << 20}
Maker = Callable[[int], Any]


def torch_maker(touches: bool = False, **options: Any) -> Maker:
    import torch

    make: Any = torch.ones if touches else torch.empty
    return functools.partial(make, dtype=torch.uint8, **options)


def numpy_maker(touches: bool = False) -> Maker:
    import numpy

    make: Any = numpy.ones if touches else numpy.empty
    return functools.partial(make, dtype=numpy.uint8)


def cupy_maker() -> Maker:
    importlib.import_module("cupy_on_simulator")
    import cupy

    return functools.partial(cupy.empty, dtype=cupy.uint8)


def numba_maker() -> Maker:
    from numba import cuda

    return functools.partial(cuda.device_array, dtype="uint8")


def rmm_maker() -> Maker:
    import rmm

    resource = rmm.mr.get_per_device_resource(0)
    if isinstance(resource, rmm.mr.CudaMemoryResource):
        resource = rmm.mr.PoolMemoryResource(resource, 1 << 30)
    return lambda size: resource.deallocate(resource.allocate(size), size)


CASES: dict[str, tuple[str, Driver, Callable[[], Maker]]] = {
    "torch.empty, CPU": ("torch", "host", torch_maker),
    "torch.ones, CPU": ("torch", "host", lambda: torch_maker(touches=True)),
    "numpy.empty": ("numpy", "host", numpy_maker),
    "numpy.ones": ("numpy", "host", lambda: numpy_maker(touches=True)),
    "torch.empty, CUDA": ("torch", "null", lambda: torch_maker(device="cuda")),
    "torch.empty, pinned": ("torch", "null", lambda: torch_maker(pin_memory=True)),
    "cupy.empty": ("cupy", "null", cupy_maker),
    "cuda.device_array, Numba": ("numba_cuda", "null", numba_maker),
    "an RMM resource": ("rmm", "null", rmm_maker),
}


def time_case(case: str) -> list[float]:
    make = CASES[case][2]()
    times = []
    for size in SIZES.values():
        timer = timeit.Timer(functools.partial(make, size))
        calls = max(1, int(0.03 / min(timer.repeat(3, 1))))
        times.append(min(timer.repeat(7, calls)) / calls * 1e9)
    return times


def main(words: list[str]) -> None:
    print_heading("ns to make and drop an array, from Python")
    for case, (module, driver, _) in CASES.items():
        if importlib.util.find_spec(module) is None or not all(word in case for word in words):
            continue
        run = functools.partial(measure, __file__, "--time", case, driver=driver)
        ours, theirs = best_in_turns(
            functools.partial(run, with_pool=True), functools.partial(run, with_pool=False)
        )
        for index, size in enumerate(SIZES):
            print_figure(f"{case}, {size}", ours and ours[index], theirs and theirs[index])


if __name__ == "__main__":
    print(time_case(sys.argv[2])) if sys.argv[1:2] == ["--time"] else main(sys.argv[1:])
