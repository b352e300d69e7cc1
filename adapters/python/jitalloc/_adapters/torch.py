"""PyTorch's CUDA and pinned tensors."""

from __future__ import annotations

import os
import shutil
import sys
import warnings
from pathlib import Path

import torch

from .. import _core
from ._extensions import install_extension

# With either, NCCL would register pages that the pool later moves.
_NCCL_HOOKS = [
    "TORCH_NCCL_USE_TENSOR_REGISTER_ALLOCATOR_HOOK",
    "NCCL_USE_TENSOR_REGISTER_ALLOCATOR_HOOK",
]


def cuda_headers() -> list[Path]:
    """The folders of the CUDA runtime's headers, best those that came with this PyTorch."""
    major = (torch.version.cuda or "").partition(".")[0]
    packages = Path(torch.__file__).parents[1]
    nvcc = shutil.which("nvcc")
    folders = [
        packages / f"nvidia/cu{major}/include",
        packages / "nvidia/cuda_runtime/include",
        *Path(sys.prefix).glob("targets/*/include"),
        packages / "triton/backends/nvidia/include",
        Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include"),
        *([Path(nvcc).resolve().parents[1] / "include"] if nvcc else []),
    ]
    # NVIDIA's wheels ship the second one apart from the first.
    found = [
        next((folder for folder in folders if (folder / header).exists()), None)
        for header in ("cuda_runtime_api.h", "crt/host_defines.h")
    ]
    if None in found:
        raise _core.Error(
            f"the headers of CUDA {major} are needed to build jitalloc's adapter for this PyTorch. "
            "Install the CUDA toolkit, or point CUDA_HOME at it."
        )
    return [folder for folder in found if folder is not None]


def install() -> None:
    if torch.version.cuda is None or not _core.may_have_gpu():
        return
    for hook in _NCCL_HOOKS:
        if os.environ.pop(hook, "0") not in ("", "0"):
            warnings.warn(f"jitalloc turns {hook} off; use a MemPool instead", stacklevel=1)
    install_extension("install_cuda.cpp", ["c10", "c10_cuda", "torch_cpu"], cuda_headers())
