"""RAPIDS, through RMM's resource for each device."""

from __future__ import annotations

from typing import Any

import rmm

from .. import _core

_allocate = _core.Allocator("RMM").allocate
# Asking how many there are would start CUDA, and a pool opens only when it is used.
_DEVICES = range(16)


def resource(device: int) -> Any:
    def allocate(size: int, stream: Any) -> int:
        return _allocate(size, device, stream.__cuda_stream__()[1])

    def deallocate(address: int, size: int, stream: Any) -> None:
        _core.deallocate(address, device, stream.__cuda_stream__()[1])

    return rmm.mr.CallbackMemoryResource(allocate, deallocate)


def install() -> None:
    for device in _DEVICES:
        rmm.mr.set_per_device_resource(device, resource(device))
