#!/bin/sh
# build_peers.sh [BUILD]: fetches PyTorch's and RMM's released allocators, and wraps them for
# `jitalloc-bench pool`. It needs the CUDA 13 toolkit, micromamba and pip.
set -eu
peers=$(dirname "$(readlink -f "$0")")/peers
cd "${1:-build/release}/bench"
cuda=$(dirname "$(readlink -f "$(command -v nvcc)")")/../include

conda() {
  folder=$1
  shift
  [ -d "$folder/include" ] || CONDA_OVERRIDE_CUDA=13.0 micromamba create -qy -p "$PWD/$folder" --no-deps -c conda-forge "$@"
}
wrap() {
  name=$1
  shift
  c++ -O2 -DNDEBUG -fPIC -shared "$peers/$name.cpp" "$@" -I"$cuda" null/libcudart.so.13 -o "libpeer_$name.so"
}

conda torch 'libtorch=2.10.0=cuda130*' libstdcxx libgcc
mkdir -p torch/runtime && ln -sf ../lib/libstdc++.so.6 torch/runtime
wrap torch -std=c++20 -Itorch/include -Ltorch/lib -lc10_cuda -lc10 -Wl,-rpath,"$PWD/torch/lib"

conda rmm_22 librmm=22.06 cccl=2.1.0
wrap rmm_22 -std=c++17 -Irmm_22/include -DSPDLOG_FMT_EXTERNAL -DSPDLOG_ACTIVE_LEVEL=SPDLOG_LEVEL_OFF -lfmt

[ -d rmm ] || python3 -m pip install -q --no-deps --target rmm librmm-cu13 rapids-logger
wrap rmm -std=c++20 -Irmm/librmm/include -Irmm/librmm/include/rapids -Irmm/rapids_logger/include \
  -Lrmm/librmm/lib64 -Lrmm/rapids_logger/lib64 -lrmm -Wl,--no-as-needed -lrapids_logger \
  -Wl,-rpath,"$PWD/rmm/librmm/lib64:$PWD/rmm/rapids_logger/lib64"
