"""The one place that imports onnxruntime."""

import os
from pathlib import Path
from typing import Any


def open_session(model: Path | bytes) -> Any:
    """Call this after any fork. One thread a session: the bot scales by processes."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when the library loads
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
