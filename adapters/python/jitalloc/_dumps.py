"""Dumps of this process."""

from __future__ import annotations

import json
import os
from typing import Any

from . import _core


def dump() -> dict[str, Any]:
    """What `jitalloc dump --json` would print now."""
    parsed: dict[str, Any] = json.loads(_core.dump_json())
    return parsed


def save_dump(path: str | os.PathLike[str]) -> None:
    """Saves a dump for `jitalloc dump`, `diff` and `report`. Only its owner can read it."""
    _core.save_dump(os.fspath(path))
