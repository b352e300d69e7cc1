"""CuPy's arrays. Its frees name no stream, so each waits for all that the device has queued."""

import cupy

from .. import _core

_allocate = _core.Allocator("CuPy").allocate
_current_stream = cupy.cuda.get_current_stream


class OutOfMemory(cupy.cuda.memory.OutOfMemoryError):  # type: ignore[misc]
    """CuPy's own type, with jitalloc's explanation."""

    def __init__(self, size: int, message: str) -> None:
        super().__init__(size, 0)
        self.args = (message,)
        self._size = size

    def __reduce__(self) -> tuple[type, tuple[int, str]]:
        return OutOfMemory, (self._size, self.args[0])


def _malloc(size: int, device: int) -> int:
    try:
        return _allocate(size, device, _current_stream(device).ptr)
    except _core.OutOfMemory as refusal:
        raise OutOfMemory(size, str(refusal)) from None


def install() -> None:
    cupy.cuda.set_allocator(cupy.cuda.PythonFunctionAllocator(_malloc, _core.deallocate).malloc)
