"""Starts the `jitalloc` command, which is a program inside the package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and a program that it becomes would too.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin/jitalloc", ["jitalloc", *sys.argv[1:]])


if __name__ == "__main__":
    main()
