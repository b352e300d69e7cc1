import json
import os
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("BUILD", Path(__file__).parents[2] / "build/release"))


class Target:
    def __init__(self, env):
        self.process = subprocess.Popen(
            [BUILD / "tests/target-program"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"JITALLOC_BACKEND": "host", "JITALLOC_LIMIT": "256MiB"} | env,
        )
        self.pid = self.process.pid

    def __call__(self, *words):
        line = b" ".join(w if isinstance(w, bytes) else str(w).encode() for w in words)
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()
        return self.process.stdout.readline().decode().strip()

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait() == 0


class Command:
    path = BUILD / "bin/jitalloc"

    def __call__(self, *words, status=0, **options):
        done = subprocess.run([self.path, *map(str, words)], capture_output=True, **options)
        assert done.returncode == status, done.stderr
        return (done.stderr if status else done.stdout).decode()

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options))


@pytest.fixture
def jitalloc():
    return Command()


@pytest.fixture
def start(tmp_path):
    targets = []

    def start(**env):
        env = {"TMPDIR": tmp_path} | env
        targets.append(Target({name: str(value) for name, value in env.items()}))
        return targets[-1]

    yield start
    for target in targets:
        target.process.kill()
        target.process.wait()
