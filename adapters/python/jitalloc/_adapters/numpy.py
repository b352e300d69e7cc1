"""NumPy's arrays."""

from .. import _core


def install() -> None:
    _core.install_numpy()
