"""Context managers that change how the calling thread allocates."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from . import _core


@contextlib.contextmanager
def tag(name: str, *, sleepable: bool = False) -> Iterator[None]:
    """This thread's allocations carry the name, in dumps and in out-of-memory errors.

    A sleepable tag's blocks share no page with others, so that `sleep` can release them all.
    """
    if sleepable:
        _core.make_sleepable(_core.tag_named(name))
    outer = _core.swap_tag(_core.tag_named(name))
    try:
        yield
    finally:
        _core.swap_tag(outer)


class Reservation:
    """Memory that is set aside. As a context manager it is used, and then released."""

    def __init__(self, arena: _core.Arena) -> None:
        self._arena: _core.Arena | None = arena
        self._exits = contextlib.ExitStack()

    @contextlib.contextmanager
    def use(self) -> Iterator[None]:
        """This thread allocates from it first. Several threads may, and more than once."""
        if self._arena is None:
            raise _core.InvalidArgument("the reservation has been released")
        outer = _core.swap_arena(self._arena.id)
        try:
            yield
        finally:
            _core.swap_arena(outer)

    def release(self) -> None:
        """Its free memory returns to the pool. What was allocated from it stays valid."""
        self._arena = None

    def __enter__(self) -> Reservation:
        self._exits.enter_context(self.use())
        return self

    def __exit__(self, *exception: object) -> None:
        self._exits.close()
        self.release()


def reserve(
    size: int | str, device: int = 0, *, timeout: float | None = 0, name: str = "reservation"
) -> Reservation:
    """Sets memory aside, waiting up to `timeout` seconds for it; None is for ever."""
    return Reservation(_core.reserve(size, device, timeout, name))
