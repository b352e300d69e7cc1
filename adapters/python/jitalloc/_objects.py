"""Tracked objects: arrays that go to a device just in time, and spill to the host."""

from __future__ import annotations

import contextlib
import re
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from . import _core

if TYPE_CHECKING:
    import torch

HOST = -1
Mode = Literal["read", "write", "overwrite"]
Module = TypeVar("Module", bound="torch.nn.Module")
_DLPACK_KINDS = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5}


def _element_type(dtype: object) -> tuple[int, int]:
    """DLPack's kind and the size, for a name or for NumPy's or PyTorch's type."""
    name = str(getattr(dtype, "__name__", dtype)).removeprefix("torch.")
    if name in ("bool", "bool_"):
        return 6, 1
    match = re.fullmatch(r"([a-z]+)(8|16|32|64|128)", name)
    if match is None or match[1] not in _DLPACK_KINDS:
        raise _core.InvalidArgument(f"{name!r} is not an element type such as 'float32'")
    return _DLPACK_KINDS[match[1]], int(match[2]) // 8


class View:
    """What a `with` block yields. Pass it to any library's `from_dlpack`."""

    def __init__(self, window: _core.Window) -> None:
        self._window = window

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._window.dlpack_device()

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        consumer = None if stream == -1 else stream or 1
        return self._window.lend(consumer).__dlpack__(**options)


class Object:
    """An array that starts as zeros, and takes no memory until it is used."""

    def __init__(self, shape: int | Sequence[int], dtype: object = "float32") -> None:
        extents = [shape] if isinstance(shape, int) else list(shape)
        self._own(_core.create_object(_core.Shape(*_element_type(dtype), extents)))

    @classmethod
    def adopt(cls, tensor: object, *, stream: int = 0) -> Object:
        """Tracks another library's dense tensor, which is never moved or freed.

        Work queued on `stream` may still be writing it. It is up to date again after `destroy`.
        """
        adopted = cls.__new__(cls)
        adopted._own(_core.adopt(tensor, stream))
        return adopted

    def _own(self, handle: int) -> None:
        self._handle = handle
        self._shape = _core.shape_of(handle)
        self._finalizer = weakref.finalize(self, _core.destroy_object, handle)
        self._finalizer.atexit = False

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._shape.extents)

    @property
    def placement(self) -> _core.Placement:
        return _core.placement_of(self._handle)

    def destroy(self) -> None:
        """Its memory goes once no tensor points at it. Dropping the object does the same."""
        self._finalizer()

    @contextlib.contextmanager
    def view(
        self,
        mode: Mode = "read",
        index: slice | tuple[slice, ...] = (),
        *,
        device: int = 0,
        stream: int = 0,
        timeout: float | None = None,
        into: Callable[[View], Any] | None = None,
    ) -> Iterator[Any]:
        """Brings the object to the device, and locks the slice for the length of the block.

        It yields a View, or what `into` makes of one, as with `into=torch.from_dlpack`.
        """
        with prepare((self, mode, index), device=device, stream=stream, timeout=timeout) as views:
            yield into(views[0]) if into else views[0]

    def _request(
        self, mode: Mode, index: slice | tuple[slice, ...] = ()
    ) -> tuple[int, _core.Mode, _core.Shape]:
        if mode not in _core.Mode.__members__:
            raise _core.InvalidArgument(f"the mode {mode!r} is not read, write or overwrite")
        parts = index if isinstance(index, tuple) else (index,)
        if len(parts) > len(self.shape) or not all(isinstance(part, slice) for part in parts):
            raise _core.InvalidArgument("an index is at most one slice for each dimension")
        shape = self._shape
        for dimension, (part, extent) in enumerate(zip(parts, self.shape, strict=False)):
            start, stop, step = part.indices(extent)
            if step < 0:
                raise _core.InvalidArgument(
                    "a slice cannot step backwards; flip the tensor instead"
                )
            shape = shape.sliced(dimension, start, max(start, stop), step)
        return self._handle, _core.Mode[mode], shape

    def __repr__(self) -> str:
        return f"<jitalloc.Object {self._shape}>"


@contextlib.contextmanager
def prepare(
    *operands: tuple[Object, Mode] | tuple[Object, Mode, slice | tuple[slice, ...]],
    device: int = 0,
    stream: int = 0,
    timeout: float | None = None,
) -> Iterator[list[View]]:
    """Views all the operands of one operation at once, which then cannot deadlock."""
    requests = [Object._request(*operand) for operand in operands]
    with contextlib.ExitStack() as exits:
        windows = _core.open_windows(requests, device, stream, timeout)
        for window in windows:
            exits.callback(window.close)
        yield [View(window) for window in windows]


def keep_weights(module: Module, device: str | torch.device | None = None) -> Module:
    """Moves a PyTorch module's parameters into tracked objects, for inference on `device`.

    Each operation fetches the weights that it needs, so the module may be larger than the limit.
    """
    from ._weights import move_into_objects

    move_into_objects(module, device)
    return module
