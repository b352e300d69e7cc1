"""One pool of GPU memory for PyTorch, CuPy, RAPIDS, Numba and ONNX Runtime."""

from ._core import (
    ANY_STREAM,
    Allocator,
    BadSetting,
    DeviceFailure,
    Error,
    InvalidArgument,
    LockOrderError,
    OutOfMemory,
    Retry,
    Statistics,
    TimedOut,
    Unavailable,
    cpu_device,
    deallocate,
    device_count,
    reset_peaks,
    set_limit,
    statistics,
    trim,
)
from ._core import version as __version__
from ._dumps import dump, save_dump
from ._install import install
from ._objects import HOST, Object, View, keep_weights, prepare
from ._scopes import Reservation, reserve, tag

__all__ = [
    "ANY_STREAM",
    "HOST",
    "Allocator",
    "BadSetting",
    "DeviceFailure",
    "Error",
    "InvalidArgument",
    "LockOrderError",
    "Object",
    "OutOfMemory",
    "Reservation",
    "Retry",
    "Statistics",
    "TimedOut",
    "Unavailable",
    "View",
    "__version__",
    "cpu_device",
    "deallocate",
    "device_count",
    "dump",
    "install",
    "keep_weights",
    "prepare",
    "reserve",
    "reset_peaks",
    "save_dump",
    "set_limit",
    "statistics",
    "tag",
    "trim",
]
