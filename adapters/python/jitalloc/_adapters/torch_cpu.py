"""PyTorch's CPU tensors."""

from ._extensions import install_extension


def install() -> None:
    install_extension("install_cpu.cpp", libraries=["c10"])
