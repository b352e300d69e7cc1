"""Python runs this at start-up under `jitalloc run`, and so do the interpreters that it starts."""

import importlib.machinery
import importlib.util
import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))


def _install() -> None:
    built_beside = os.path.join(os.path.dirname(_HERE), "python")
    if importlib.util.find_spec("jitalloc") is None and os.path.isdir(built_beside):
        sys.path.append(built_beside)
    try:
        import jitalloc
    except ImportError as error:
        # A script may start tools that have a Python of their own, and those must go on working.
        print(f"jitalloc: {sys.executable} runs without it, since: {error}", file=sys.stderr)
        return
    try:
        jitalloc.install()
    except jitalloc.Error as error:
        # Python would print any exception from here, and then run the script on another allocator.
        print(f"jitalloc: {error}", file=sys.stderr, flush=True)
        os._exit(2)


def _run_the_one_that_this_hides() -> None:
    others = [folder for folder in sys.path if os.path.abspath(folder) != _HERE]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


_run_the_one_that_this_hides()
_install()
