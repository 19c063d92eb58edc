"""Open an ONNX graph. onnxruntime is imported here alone, since 32-bit systems have none."""

import os
from pathlib import Path
from typing import Any

from edgesv.errors import ModelError, needs_extra


def open_session(model: Path | bytes) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # its official builds report to Microsoft unless this is set first
    with needs_extra("confirm"):
        import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # more threads spin, which costs CPU all day
    options.log_severity_level = 4  # failures are raised
    options.enable_mem_pattern = False  # it keeps a plan for every length of input
    try:
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base
        label = model if isinstance(model, Path) else "the graph"
        raise ModelError(f"{label}: damaged, or not an ONNX model ({error})") from error
