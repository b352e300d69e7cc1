#!/bin/sh
# wheel.sh PYTHON URL: builds a wheel from a git URL, and uses it in a new environment.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$1" -m venv "$work/env"
cd "$work"
env/bin/pip wheel --quiet --config-settings cmake.build-type=None --wheel-dir wheels "git+$2"
env/bin/pip install --quiet wheels/*.whl numpy
env/bin/jitalloc run --limit 64MiB -- env/bin/python -c '
import numpy, jitalloc
array = numpy.ones(1 << 20)
assert jitalloc.statistics(jitalloc.cpu_device()).live_bytes >= array.nbytes'
test -f env/lib/python*/site-packages/jitalloc/include/jitalloc/adapters/pytorch/streams.cpp
env/bin/jitalloc fuzz --seed 1 --programs 3
