"""Each runs in a process of its own, since it must be switched over before it starts CUDA."""

import ctypes
import importlib.util
import shutil
import subprocess
from pathlib import Path

import jitalloc
import pytest


def needs(module):
    return pytest.mark.skipif(importlib.util.find_spec(module) is None, reason=f"needs {module}")


CHECKS = """
    import gc, jitalloc
    MiB = 1 << 20

    def check(library, make, refusal):
        array = make(40 * MiB)
        (holder,) = jitalloc.dump()["devices"][0]["holders"]["libraries"]
        assert (holder["name"], holder["bytes"]) == (library, 40 * MiB), holder
        del array
        for _ in range(20):
            make(40 * MiB)
        try:
            make(100 * MiB)
        except refusal as error:
            print("The cause is demand" in str(error), jitalloc.statistics().live_bytes)
"""


@needs("cupy")
def test_cupy(run_script):
    source = """
    import sys
    sys.path.insert(0, {folder!r})
    import cupy_on_simulator, cupy
    check("CuPy", lambda size: cupy.empty(size, "uint8"), cupy.cuda.memory.OutOfMemoryError)
    """
    folder = __file__.rpartition("/")[0]
    assert run_script(CHECKS + source.format(folder=folder), JITALLOC_LIMIT="64MiB") == "True 0\n"


@needs("numba_cuda")
def test_numba(run_script):
    source = """
    import numpy
    from numba import cuda
    check("Numba", lambda size: cuda.device_array(size, numpy.uint8), MemoryError)
    """
    assert run_script(CHECKS + source, JITALLOC_LIMIT="64MiB") == "True 0\n"


@needs("rmm")
def test_rmm(run_script):
    source = """
    import rmm
    resource = rmm.mr.get_per_device_resource(0)

    class Buffer:
        def __init__(self, size):
            self.size, self.address = size, 0
            self.address = resource.allocate(size)

        def __del__(self):
            resource.deallocate(self.address, self.size)

    check("RMM", Buffer, MemoryError)
    """
    assert run_script(CHECKS + source, JITALLOC_LIMIT="64MiB") == "True 0\n"


@needs("onnxruntime")
def test_onnx_runtimes_cuda_provider_is_given_the_pool(held_by):
    from onnxruntime.capi import onnxruntime_inference_collection as sessions

    names = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    _, (cuda, cpu) = sessions.check_and_normalize_provider_args(names, None, names)
    block = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)(int(cuda["gpu_external_alloc"]))(
        1000
    )
    assert held_by("libraries", "ONNX Runtime") == 1000 and not cpu
    ctypes.CFUNCTYPE(None, ctypes.c_void_p)(int(cuda["gpu_external_free"]))(block)
    assert held_by("libraries", "ONNX Runtime") == 0


@pytest.mark.kernels
@needs("cupy")
@needs("torch")
def test_pytorch_and_cupy_take_turns_at_70_percent():
    import cupy
    import torch

    size = jitalloc.statistics().obtainable_bytes * 7 // 10
    for _ in range(5):
        assert torch.ones(size, dtype=torch.uint8, device="cuda")[-1] == 1
        assert cupy.ones(size, "uint8")[-1] == 1


@pytest.fixture
def rmm():
    root = Path(pytest.importorskip("librmm").__file__).parent
    logger, cuda = root.with_name("rapids_logger"), root.with_name("nvidia") / "cu13"
    return {
        "includes": [
            root / "include",
            root / "include/rapids",
            logger / "include",
            cuda / "include",
        ],
        "libraries": [
            root / "lib64/librmm.so",
            logger / "lib64/librapids_logger.so",
            cuda / "lib/libcudart.so.13",
        ],
    }


def test_rmm_from_cpp(run_cpp, rmm):
    assert run_cpp(Path(__file__).with_name("rmm_program.cpp"), **rmm) == "4608 0 refused\n"


@pytest.mark.simulated
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_the_thrust_example_compiles(rmm, tmp_path):
    folders = [Path(jitalloc.__file__).parent / "include", *rmm["includes"][:-1]]
    source, result = Path(__file__).parents[3] / "examples/thrust_sort.cu", tmp_path / "sort.o"
    words = ["nvcc", "-std=c++20", *(f"-I{folder}" for folder in folders), "-c", source]
    assert subprocess.run([*words, "-o", result]).returncode == 0
