#!/bin/sh
# pack.sh BUILD FOLDER: gathers the GPU check, with every library but the C library and the driver.
set -eu
tools=$(dirname "$(readlink -f "$0")")/..
programs="bin/jitalloc bin/jitalloc-bench bench/player bench/libpeer_async.so tests/gpu-tests tests/gpu-probe
  bench/gpu-bench bench/heap-bench examples/dynamic_graph tests/heap-tests-gpu lib/jitalloc/jitalloc-fuzz"
rm -rf "$2" && mkdir -p "$2/lib"
folder=$(readlink -f "$2")
cd "$1"

cp --parents $programs bench/train_fixed.csv.gz "$folder"
cp "$tools/gpu_check/run.py" "$folder/run"
cp "$tools/bench/peers/torch.cpp" "$folder/bench"
ldd $programs | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|cuda)\.so/ { print $3 }' | sort -u |
  while read -r library; do cp -L "$library" "$folder/lib"; done
cd "$folder"
ln -s libjitalloc.so.0 lib/libjitalloc.so
strip $programs lib/*.so.*

size=$(du -sm . | cut -f1)
echo "$folder holds $size MiB; copy it to a machine with a GPU, and start its ./run"
[ "$size" -lt 30 ]
