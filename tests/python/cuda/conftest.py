"""These run under `jitalloc run`: on a GPU, or on the simulated driver, which only copies."""

import ctypes
import gc

import pytest

simulator = ctypes.CDLL(None)
IS_SIMULATED = hasattr(simulator, "jitalloc_simulator_violations")


def pytest_configure(config):
    config.addinivalue_line("markers", "kernels: needs a real GPU")
    config.addinivalue_line("markers", "simulated: needs the simulated driver")


def pytest_runtest_setup(item):
    if item.get_closest_marker("kernels" if IS_SIMULATED else "simulated"):
        pytest.skip("not on this driver")


@pytest.fixture(autouse=True)
def keeps_the_drivers_rules():
    gc.collect()
    yield
    gc.collect()
    first = ctypes.create_string_buffer(200)
    if IS_SIMULATED:
        assert simulator.jitalloc_simulator_violations(first, ctypes.c_size_t(200)) == 0, (
            first.value
        )


@pytest.fixture
def driver_calls():
    return lambda *names: sum(simulator.jitalloc_simulator_calls(name.encode()) for name in names)
