#!/usr/bin/env python3
"""Plants bugs one at a time in a copy of the source, and times how soon the harness finds each."""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
SECONDS = 60


class Bug(NamedTuple):
    name: str
    path: str
    right: str
    wrong: str


BUGS = [
    Bug(
        "dropped stream wait",
        "allocator/paths/gather.cpp",
        "if (fence) fence->wait_on_stream(stream);",
        "",
    ),
    Bug(
        "early unmap", "allocator/pages/page_map.cpp", "std::move(old_users), true", "nullptr, true"
    ),
    Bug(
        "missed merge",
        "allocator/ranges/range_set.hpp",
        "above->start() == range.end();",
        "above->start() == range.end() && !joins_below;",
    ),
    Bug(
        "budget leak",
        "allocator/pages/page_map.cpp",
        "page.paid = {};",
        "new Semaphore::Reservation(std::move(page.paid));",
    ),
    Bug("lost wake-up", "locking/semaphore.cpp", "waiter->signal.notify();", ""),
    Bug(
        "forgotten declared use",
        "allocator/lanes/declared_uses.cpp",
        "freed.fences.push_back(use.event);",
        "(void)use;",
    ),
    Bug(
        "graph memory let go",
        "allocator/paths/freeing.cpp",
        "freed_.graphs.push_back(lane.key.arena);",
        "",
    ),
    Bug("leaked event", "gpu/cuda_device.cpp", "driver_.event_destroy(to_event(event));", ""),
    Bug(
        "lock order inverted",
        "allocator/paths/gather.cpp",
        "const LanePairLock lock(donor, lane);\n    take_finished",
        "const std::lock_guard one(lane.mutex), two(donor.mutex);\n    take_finished",
    ),
    Bug(
        "no undo after a failed map",
        "allocator/paths/builder.cpp",
        "if (held_.empty()) return;",
        "if (held_.empty() || std::uncaught_exceptions() != 0) return;",
    ),
    Bug(
        "recycled stream handle trusted",
        "gpu/cuda_device.cpp",
        "      return id;",
        "      return handle_of(stream);",
    ),
    Bug(
        "column blocks never conflict",
        "locking/hierarchy/lockable.cpp",
        "overlap(*one.view, *other.view)",
        "*one.view == *other.view",
    ),
    Bug(
        "spill ahead of its readers",
        "allocator/objects/movement.cpp",
        "object.uses.order(home->stream, true);",
        "",
    ),
    Bug(
        "block mutex taken twice",
        "gpu/kernel/block_mutex.hpp",
        " || !replace(lock.holds, 0U, Lock::kExclusive)",
        " || exchange(lock.holds, Lock::kExclusive) == 1",
    ),
    Bug("peak not raised", "allocator/pool_hits.cpp", "pool.peak.share_out(pool.lanes, lane);", ""),
]


def hunt(tree: Path, bug: Bug) -> bool:
    source = tree / bug.path
    right = source.read_text()
    source.write_text(right.replace(bug.right, bug.wrong))
    build = ["cmake", "--build", "build", "--parallel", "2", "--target", "jitalloc_cli"]
    subprocess.run(build, cwd=tree, check=True, capture_output=True)
    source.write_text(right)

    started = time.monotonic()
    fuzz = ["build/bin/jitalloc", "fuzz", "--seed", "1", "--seconds", str(SECONDS)]
    with subprocess.Popen(
        fuzz, cwd=tree, text=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as run:
        assert run.stdout is not None
        verdict = run.stdout.readline().strip()
        run.kill()  # shrinking is not what is being timed
    print(f"{bug.name:<32} {time.monotonic() - started:5.1f} s  {verdict[:100]}", flush=True)
    return re.match(r"seed \d+ found", verdict) is not None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the bugs to plant; all by default")
    parser.add_argument("--check", action="store_true", help="only check that each still fits")
    arguments = parser.parse_args()
    for bug in BUGS:
        if (ROOT / bug.path).read_text().count(bug.right) != 1:
            sys.exit(f"{bug.name}: {bug.path} no longer has {bug.right!r} exactly once")
    if arguments.check:
        return 0
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder) / "jitalloc"
        shutil.copytree(ROOT, tree, ignore=shutil.ignore_patterns("build", ".git"))
        configure = ["cmake", "-B", "build", "-DJITALLOC_TESTS=OFF"]
        subprocess.run(configure, cwd=tree, check=True, capture_output=True)
        found = [hunt(tree, bug) for bug in BUGS if bug.name in (arguments.names or [bug.name])]
    return 0 if all(found) else 1


if __name__ == "__main__":
    sys.exit(main())
