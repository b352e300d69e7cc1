import gc
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import jitalloc
import pytest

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


@pytest.fixture
def run_cpp(tmp_path):
    """Builds a program against the package's library and others, and returns what it printed."""

    def run(source, includes, libraries, arguments=()):
        package, program = COMMAND.parents[1], tmp_path / "program"
        words = [
            "c++",
            "-std=c++20",
            source,
            "-o",
            program,
            "-Wl,--no-as-needed,--allow-shlib-undefined",
        ]
        words += [f"-I{folder}" for folder in [package / "include", *includes]]
        for library in [package / "lib/libjitalloc.so", *libraries]:
            words += [library, f"-Wl,-rpath,{library.parent}"]
        subprocess.run(words, check=True)
        return subprocess.check_output([program, *arguments], text=True, timeout=100)

    return run
