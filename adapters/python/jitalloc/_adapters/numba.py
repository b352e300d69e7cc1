"""Numba's device arrays. It names no stream at all, so a free waits for every one."""

from __future__ import annotations

import ctypes
import functools
import weakref
from typing import Any

from numba import cuda

from .. import _core

_allocate = _core.Allocator("Numba").allocate


class MemoryManager(cuda.HostOnlyCUDAMemoryManager):  # type: ignore[misc]
    interface_version = 1

    def initialize(self) -> None:
        pass

    def memalloc(self, size: int) -> Any:
        device = int(self.context.device.id)
        address = _allocate(size, device, _core.ANY_STREAM)
        free = functools.partial(_core.deallocate, address, device)
        context = weakref.proxy(self.context)
        return cuda.MemoryPointer(context, ctypes.c_void_p(address), size, finalizer=free)

    def get_memory_info(self) -> Any:
        pool = _core.statistics(int(self.context.device.id))
        return cuda.MemoryInfo(free=pool.obtainable_bytes, total=pool.limit_bytes)

    def get_ipc_handle(self, memory: object) -> Any:
        raise NotImplementedError(
            "Numba shares memory by CUDA's older IPC handles, which cannot name mapped pages. "
            "Leave numba out of JITALLOC_ADAPTERS to use them."
        )


def install() -> None:
    if not hasattr(cuda, "cudadrv") or not hasattr(cuda.cudadrv.driver, "driver"):
        return
    if (
        cuda.cudadrv.driver.driver.is_initialized
        and cuda.cudadrv.devices.driver.get_active_context()
    ):
        raise _core.Error(
            "Numba has already started CUDA. "
            "Call jitalloc.install() before its first use of the GPU."
        )
    cuda.set_memory_manager(MemoryManager)
