"""ONNX Runtime's CUDA provider. Its Python interface has no way in for the CPU provider."""

from __future__ import annotations

from typing import Any

from onnxruntime.capi import onnxruntime_inference_collection as sessions

from .. import _core


def with_pool(options: dict[str, str]) -> dict[str, str]:
    """The CUDA provider's options, with its memory taken from the pool."""
    # The pool is not told the stream, so it could not know which blocks a graph goes on using.
    captures = options.get("enable_cuda_graph", "0").lower() not in ("0", "false")
    if captures or "gpu_external_alloc" in options:
        return options
    allocate, free = _core.bare_functions(int(options.get("device_id", "0")))
    return options | {"gpu_external_alloc": str(allocate), "gpu_external_free": str(free)}


def install() -> None:
    normalize = sessions.check_and_normalize_provider_args

    def normalize_and_add_pool(*args: Any, **kwargs: Any) -> tuple[list[str], list[dict[str, str]]]:
        providers, options = normalize(*args, **kwargs)
        pairs = zip(providers, options, strict=True)
        return providers, [
            with_pool(one) if name == "CUDAExecutionProvider" else one for name, one in pairs
        ]

    sessions.check_and_normalize_provider_args = normalize_and_add_pool
