import os
from pathlib import Path

import pytest


@pytest.mark.skipif("ONNXRUNTIME_ROOT" not in os.environ, reason="it needs the C++ package")
def test_minilm_gives_identical_output(run_cpp):
    hub = pytest.importorskip("huggingface_hub")
    root = Path(os.environ["ONNXRUNTIME_ROOT"])
    output = run_cpp(
        Path(__file__).with_name("onnx_program.cpp"),
        includes=[root / "include/onnxruntime/core/session"],
        libraries=[root / "lib/libonnxruntime.so"],
        arguments=[hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")],
    )
    values, difference, left, peak = map(int, output.split())
    assert (values, difference, left) == (6 * 384, 0, 0)
    assert peak > 40 << 20
