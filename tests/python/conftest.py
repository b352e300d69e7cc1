import gc
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import jitalloc

COMMAND = Path(jitalloc.__file__).parent / "bin/jitalloc"


@pytest.fixture
def run_script(tmp_path):
    """Runs a script in a process of its own, and returns what it printed."""

    def run(source, under_run=True, status=0, **env):
        script = tmp_path / "script.py"
        script.write_text(textwrap.dedent(source))
        folders = [Path(jitalloc.__file__).parents[1], *env.pop("PYTHONPATH", [])]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))} | env
        words = [*([COMMAND, "run", "--"] if under_run else []), sys.executable, script]
        done = subprocess.run(words, env=env, capture_output=True, text=True, timeout=280)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


@pytest.fixture
def limit():
    """Sets device 0's limit to what is in use plus so many bytes, for one test."""
    before = jitalloc.statistics().limit_bytes

    def set_room(size):
        gc.collect()
        jitalloc.trim()
        jitalloc.set_limit(jitalloc.statistics().physical_bytes + size)

    yield set_room
    jitalloc.set_limit(before)


@pytest.fixture
def held_by():
    def bytes_of(kind, name, pools="devices"):
        holders = [holder for pool in jitalloc.dump()[pools] for holder in pool["holders"][kind]]
        return sum(holder["bytes"] for holder in holders if holder["name"] == name)

    return bytes_of
