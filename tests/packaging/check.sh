#!/bin/sh
# check.sh SOURCE BUILD: uses jitalloc from outside, in each way that the docs describe.
set -eu
source=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export JITALLOC_BACKEND=host
cp -r "$source/examples" "$work/app"
cp "$source/tests/packaging/outside.cmake" "$work/app/CMakeLists.txt"

build_and_run() {
  folder=$work/$1
  shift
  cmake -S "$work/app" -B "$folder" "$@" >"$work/log" 2>&1 || { cat "$work/log"; exit 1; }
  cmake --build "$folder" -j2 >/dev/null
  "$folder/first_block" && "$folder/reserve_ahead"
}

cmake --install "$2" --prefix "$work/prefix" >/dev/null
"$work/prefix/bin/jitalloc" --version
"$work/prefix/bin/jitalloc" fuzz --seed 1 --programs 3
build_and_run installed -DCMAKE_PREFIX_PATH="$work/prefix"

PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name jitalloc.pc)")
export PKG_CONFIG_PATH
cc -std=c99 -pedantic -Wall -Werror "$work/app/first_block.c" $(pkg-config --cflags --libs jitalloc) -o "$work/c"
"$work/c"

# Only our own symbols leave the library.
nm -DC --defined-only "$PKG_CONFIG_PATH/../libjitalloc.so" >"$work/symbols"
if grep -Ev ' (jitalloc_|(vtable for |typeinfo for |typeinfo name for )?([a-z_:]+ )?jitalloc::)' "$work/symbols"; then exit 1; fi

# FetchContent ends in add_subdirectory. This build also stands for a machine with no toolkit.
mkdir "$work/origin"
tar -C "$source" --exclude=./build --exclude=./.git -c . | tar -C "$work/origin" -x
git -C "$work/origin" init -q -b main
git -C "$work/origin" add -A
git -C "$work/origin" -c user.name=test -c user.email=test@example.invalid commit -qm test
build_and_run fetched -DORIGIN="file://$work/origin" -DCMAKE_BUILD_TYPE=None -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON
grep "host only" "$work/log"

# The wheel's build fetches from PyPI, so it runs where the runtimes were fetched too.
if "$source/build/python/bin/python" -c 'import librmm' 2>/dev/null; then
  "$source/tests/packaging/wheel.sh" python3 "file://$work/origin"
fi
