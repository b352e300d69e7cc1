"""Lets real CuPy allocate on the simulated driver. Import it first.

CuPy has CUDA's own runtime built in, which cannot start there. All that an allocation asks of the
runtime is which devices there are, so those answers are replaced before CuPy's modules bind to it.
"""

import ctypes


def driver_malloc(size):
    """For CuPy's own pool, when it is timed beside ours."""
    address = ctypes.c_ssize_t()
    ctypes.CDLL(None).cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size))
    return address.value


if any(hasattr(ctypes.CDLL(None), name) for name in ("jitalloc_simulator", "null_cuda_counters")):
    from cupy_backends.cuda.api import runtime

    answers = {
        "getDevice": ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 0),
        "getDeviceCount": ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 1),
        "malloc": ctypes.CFUNCTYPE(ctypes.c_ssize_t, ctypes.c_size_t)(driver_malloc),
        "free": ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_ssize_t)(lambda _: None),
    }
    set_pointer = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)
    for name, answer in answers.items():
        set_pointer(("PyCapsule_SetPointer", ctypes.pythonapi))(runtime.__pyx_capi__[name], answer)
