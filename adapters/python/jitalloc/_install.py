"""Puts each runtime on the pool: now if it has been imported, and otherwise as soon as it is."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import _core

# For each adapter, the module that it waits for.
RUNTIMES = {
    "torch": "torch",
    "torch-cpu": "torch",
    "numpy": "numpy",
    "cupy": "cupy",
    "numba": "numba.cuda",
    "rmm": "rmm",
    "onnxruntime": "onnxruntime",
}
VARIABLE = "JITALLOC_ADAPTERS"


class _ThenInstall:
    """Wraps a module's loader for the length of its import."""

    def __init__(self, spec: ModuleSpec, then: Callable[[], None]) -> None:
        self._spec, self._loader, self._then = spec, spec.loader, then

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert self._loader is not None
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        self._then()


class _Watcher:
    """A finder that finds nothing itself."""

    def __init__(self) -> None:
        self.wanted: set[str] = set()
        self.installed: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if all(RUNTIMES[adapter] != name for adapter in self.wanted - self.installed):
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target)
            if spec is not None and spec.loader is not None:
                wrapper: Any = _ThenInstall(spec, lambda: self.install_for(name))
                spec.loader = wrapper
            if spec is not None:
                return spec
        return None

    def install_for(self, module: str) -> None:
        for adapter in sorted(self.wanted - self.installed):
            if RUNTIMES[adapter] == module:
                name = adapter.replace("-", "_")
                importlib.import_module(f"{__package__}._adapters.{name}").install()
                self.installed.add(adapter)


class _InstallsWhenUnpickled:
    def __reduce__(self) -> tuple[Any, ...]:
        return _install_in_child, tuple(_watcher.wanted)


def _install_in_child(*adapters: str) -> _InstallsWhenUnpickled:
    install(*adapters)
    return _InstallsWhenUnpickled()


_watcher = _Watcher()


def install(*adapters: str) -> None:
    """Puts the named runtimes on jitalloc's pools; by default all, or those in JITALLOC_ADAPTERS.

    Call it before the first use of the GPU. Processes that `multiprocessing` starts follow suit.
    """
    chosen = adapters or os.environ.get(VARIABLE, "").lower().replace(",", " ").split() or RUNTIMES
    if unknown := [adapter for adapter in chosen if adapter not in RUNTIMES]:
        raise _core.InvalidArgument(
            f"there is no adapter {unknown[0]!r}; the adapters are {', '.join(RUNTIMES)}"
        )
    _watcher.wanted.update(chosen)
    if _watcher not in sys.meta_path:
        sys.meta_path.insert(0, _watcher)
    for module in dict.fromkeys(RUNTIMES.values()):
        if module in sys.modules:
            _watcher.install_for(module)

    # A spawned child is sent this dictionary before its arguments, which may be shared tensors.
    import multiprocessing

    process: Any = multiprocessing.current_process()
    process._config["jitalloc"] = _InstallsWhenUnpickled()
