"""Builds an adapter against the PyTorch that is installed, once, and keeps it in a cache.

PyTorch's C++ interface changes with each release, so no built adapter could be shipped.
"""

from __future__ import annotations

import ctypes
import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import torch

from .. import _core

PACKAGE = Path(__file__).parents[1]
SOURCES = PACKAGE / "include/jitalloc/adapters/pytorch"
LIBRARY = PACKAGE / "lib/libjitalloc.so.0"


def _cache_folder() -> Path:
    """The user's cache, or where that cannot be written, a folder that lasts for this process."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "jitalloc")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    except OSError:
        pass
    import atexit

    temporary = tempfile.mkdtemp(prefix="jitalloc-")
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return Path(temporary)


def _fingerprint(source: Path, flags: Sequence[str]) -> str:
    """Changes whenever the result could. It holds no path, so environments can share a build."""
    digest = hashlib.sha256(repr((torch.__version__, torch.version.git_version, flags)).encode())
    for path in [LIBRARY, source, *sorted(SOURCES.iterdir())]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _compile(command: list[str], result: Path) -> None:
    print(f"jitalloc: building its adapter for PyTorch {torch.__version__}, once", file=sys.stderr)
    draft = result.with_suffix(f".{os.getpid()}.tmp")
    try:
        subprocess.run([*command, "-o", str(draft)], check=True, capture_output=True, text=True)
        draft.replace(result)
    except FileNotFoundError:
        raise _core.Error(
            f"jitalloc needs a C++20 compiler to build its adapter for PyTorch, and {command[0]} "
            "was not found. Install g++, or set CXX."
        ) from None
    except subprocess.CalledProcessError as failure:
        raise _core.Error(
            f"jitalloc's adapter does not build against PyTorch {torch.__version__}:\n"
            f"{shlex.join(command)}\n{failure.stderr[:4000]}"
        ) from None
    finally:
        draft.unlink(missing_ok=True)


def build(source: Path, libraries: Sequence[str], headers: Sequence[Path] = ()) -> Path:
    if torch.__version__ < (2, 10):
        raise _core.Error(f"jitalloc needs PyTorch 2.10 or later, and this is {torch.__version__}")
    flags = [
        "-std=c++20",
        "-O2",
        "-DNDEBUG",
        "-fPIC",
        "-shared",
        "-fno-plt",
        "-Wl,-Bsymbolic-functions",
    ]
    flags += ["-fno-semantic-interposition", *(f"-l{library}" for library in libraries)]
    result = _cache_folder() / f"{source.stem}-{_fingerprint(source, flags)}.so"
    if result.exists():
        return result
    root = Path(torch.__file__).parent
    folders = [PACKAGE / "include", root / "include", *headers]
    command = [*shlex.split(os.environ.get("CXX", "c++")), str(source), str(LIBRARY), *flags]
    command += [*(f"-I{folder}" for folder in folders), f"-L{root}/lib"]
    # The ranks of a job all arrive here together, and one builds for them all.
    with open(result.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not result.exists():
            _compile(command, result)
    return result


def install_extension(source: str, libraries: Sequence[str], headers: Sequence[Path] = ()) -> None:
    # It names no folder to search, since all that it needs is loaded already.
    extension = ctypes.CDLL(str(build(SOURCES / source, libraries, headers)))
    extension.jitalloc_install.restype = ctypes.c_char_p
    if problem := extension.jitalloc_install():
        raise _core.Error(problem.decode(errors="replace"))
