#!/usr/bin/env python3
"""Runs jitalloc's device tests, driver probes and benchmarks on the installed driver."""

from __future__ import annotations

import argparse
import importlib.util
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
TIME_LIMIT = 450  # seconds, for everything
STEP_LIMIT = 150
STARTED = time.monotonic()


def libraries() -> dict[str, str]:
    path = filter(None, [str(HERE / "lib"), os.environ.get("LD_LIBRARY_PATH")])
    return {**os.environ, "LD_LIBRARY_PATH": ":".join(path), "JITALLOC_BACKEND": "cuda"}


def step(*command: str, env: dict[str, str] | None = None) -> bool:
    """Runs one command within the time that is left, and says whether it passed."""
    print("$", *command, flush=True)
    left = min(STEP_LIMIT, TIME_LIMIT - (time.monotonic() - STARTED))
    try:
        done = subprocess.run(command, cwd=HERE, env=env or libraries(), timeout=max(left, 1))
    except subprocess.TimeoutExpired:
        print("out of time", flush=True)
        return False
    except OSError as error:
        print(error, flush=True)
        return False
    return done.returncode == 0


def wrap_installed_torch() -> bool:
    """Builds the peer against the PyTorch that this Python has, if it has one for CUDA."""
    torch = importlib.util.find_spec("torch")
    nvcc = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
    root = Path(torch.origin).parent if torch and torch.origin else None
    if root is None or not (root / "lib/libc10_cuda.so").exists():
        print("PyTorch for CUDA is not installed, so it is left out")
        return True
    flags = [f"-I{root}/include", f"-I{Path(nvcc).resolve().parents[1]}/include"]
    flags += [f"-L{root}/lib", f"-Wl,-rpath,{root}/lib", "-lc10_cuda", "-lc10"]
    compiler = ["c++", "-std=c++20", "-O2", "-fPIC", "-shared", "-o", "bench/libpeer_torch.so"]
    return step(*compiler, "bench/torch.cpp", *flags, env=dict(os.environ))


def tests() -> list[bool]:
    return [step("tests/gpu-tests", "~[simulated]")]


def heap() -> list[bool]:
    sanitizer = shutil.which("compute-sanitizer") or "/usr/local/cuda/bin/compute-sanitizer"
    short_tests = ["tests/heap-tests-gpu", "*mistakes*,*found again,*grows*,*non-owner*"]
    return [
        step("tests/heap-tests-gpu"),
        step("examples/dynamic_graph"),
        step("bench/heap-bench"),
        step(sanitizer, "--error-exitcode=1", "--report-api-errors=no", *short_tests),
    ]


def fuzz() -> list[bool]:
    return [step("bin/jitalloc", "fuzz", "--device", "gpu", "--seconds", "60")]


def facts() -> list[bool]:
    # Each has a process of its own, since some break the driver's rules to see what happens.
    names = subprocess.check_output([HERE / "tests/gpu-probe"], env=libraries(), text=True)
    return [step("tests/gpu-probe", name) for name in names.split()]


def benchmarks() -> list[bool]:
    return [wrap_installed_torch(), step("bin/jitalloc-bench", "pool-gpu")]


def runtimes() -> list[bool]:
    pytest = [sys.executable, "-m", "pytest", "-q", "--tb=short", "tests/python/cuda"]
    training = [sys.executable, "tools/bench/runtimes/gpu_training.py"]
    return [
        step("bin/jitalloc", "run", "--", *pytest),
        step(*training, env=libraries() | {"BUILD": str(HERE)}),
    ]


PARTS: dict[str, Callable[[], list[bool]]] = {
    "tests": tests,
    "facts": facts,
    "heap": heap,
    "fuzz": fuzz,
    "transfers": lambda: [step("bench/gpu-bench")],
    "benchmarks": benchmarks,
    "runtimes": runtimes,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append")
    chosen = parser.parse_args().only or list(PARTS)
    failed = [name for name in chosen if not all(PARTS[name]())]
    verdict = f"FAILED: {', '.join(failed)}" if failed else "passed"
    print(f"{verdict}, in {time.monotonic() - STARTED:.0f} s")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
