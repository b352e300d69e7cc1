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
if [ -d lib/jitalloc/python ]; then
  # The package is made of links into the build. Two of them lead into the folder instead.
  package=lib/jitalloc/python/jitalloc
  tar -ch --exclude=__pycache__ --exclude=$package/bin --exclude=$package/lib \
    --exclude=$package/include/jitalloc/tests --exclude=$package/include/jitalloc/tools $package lib/jitalloc/boot |
    tar -x -C "$folder"
  ln -s ../../../../bin ../../../../lib "$folder/$package"
  strip "$folder/$package"/*.so
  tar -C "$tools/.." -c --exclude=__pycache__ tests/python tools/bench/runtimes | tar -x -C "$folder"
fi
ldd $programs | awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|cuda)\.so/ { print $3 }' | sort -u |
  while read -r library; do cp -L "$library" "$folder/lib"; done
cd "$folder"
ln -s libjitalloc.so.0 lib/libjitalloc.so
strip $programs lib/*.so.*

size=$(du -sm . | cut -f1)
echo "$folder holds $size MiB; copy it to a machine with a GPU, and start its ./run"
[ "$size" -lt 30 ]
