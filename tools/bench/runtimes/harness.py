"""Runs a benchmark's other half in a process of its own, with or without jitalloc."""

from __future__ import annotations

import ctypes
import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

Driver = Literal["host", "null", "gpu"]
ROUNDS = 4
ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("BUILD", ROOT / "build/release"))


def has_gpu() -> bool:
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


def measure(script: str, *words: str, driver: Driver, with_pool: bool, **variables: str) -> Any:
    """What the script printed last, as JSON. None if it failed, as some do without a GPU."""
    env = os.environ | variables | {"JITALLOC_BACKEND": "host" if driver == "host" else "cuda"}
    helpers = [ROOT / "tests/python/cuda", BUILD / "lib/jitalloc/python"]
    env["PYTHONPATH"] = os.pathsep.join(map(str, helpers))
    if driver == "null" and not has_gpu():
        env["LD_LIBRARY_PATH"] = str(BUILD / "bench/null/driver")
        env["LD_PRELOAD"] = str(BUILD / "bench/null/driver/libcuda.so.1")
    run = [str(BUILD / "bin/jitalloc"), "run", "--"] if with_pool else []
    done = subprocess.run(
        [*run, sys.executable, script, *words], env=env, capture_output=True, text=True
    )
    if done.returncode != 0:
        print(f"  failed: {(done.stderr.strip() or 'a crash').splitlines()[-1][:150]}")
        return None
    return json.loads(done.stdout.splitlines()[-1])


def best_in_turns(*contenders: Callable[[], Any]) -> list[Any]:
    """Each one's least figures. They take turns, since a shared machine's speed drifts."""
    rounds = [[contender() for contender in contenders] for _ in range(ROUNDS)]
    return [
        None if None in runs else [min(figures) for figures in zip(*runs, strict=True)]
        for runs in zip(*rounds, strict=True)
    ]


def print_heading(title: str, peer: str = "its own") -> None:
    print(f"\n{title:<48}{'jitalloc':>14}{peer:>14}", flush=True)


def print_figure(figure: str, ours: float | None, theirs: float | None, target: float = 0) -> None:
    """Less is better. The target is how many times better it should be."""
    row = f"{figure:<48}" + "".join(
        f"{'-' if value is None else f'{value:,.1f}':>14}" for value in (ours, theirs)
    )
    if ours and theirs:
        row += f"{theirs / ours:>8.2f}x"
        row += (
            f"  target {target:g}x{'' if theirs >= target * ours else '  MISSED'}" if target else ""
        )
    print(row, flush=True)
