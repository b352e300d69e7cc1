#!/bin/sh
# gpu_check.sh BUILD PYTHON: packs the GPU check, and runs it away from the build, on the simulated driver.
# Its benchmarks need a real GPU, so the null GPU's are run in their place.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$(dirname "$0")/../../tools/gpu_check/pack.sh" "$1" "$work/check"
if "$work/check/tests/gpu-probe" 2>/dev/null && ! ldconfig -p | grep -q libcuda.so.1; then
  echo "the folder finds a driver of its own"
  exit 1
fi
LD_LIBRARY_PATH=$1/lib/jitalloc/simulator "$work/check/run" --only tests --only facts --only transfers
LD_LIBRARY_PATH=$1/lib/jitalloc/simulator:$work/check/lib "$work/check/bin/jitalloc" fuzz --device gpu --seed 1 --programs 5
if [ -d "$1/lib/jitalloc/python" ]; then
  JITALLOC_BACKEND=host LD_LIBRARY_PATH=$work/check/lib "$work/check/bin/jitalloc" run -- "$2" -c \
    'import jitalloc, sys; assert jitalloc.__file__.startswith(sys.argv[1])' "$work"
fi

printf 'Action,Pointer,Size\nallocate,0x10,900000000\nfree,0x10,900000000\n' >"$work/trace.csv"
"$1/bin/jitalloc-bench" pool "$work/trace.csv" | grep 'headroom %, worst .* at most 2$'
