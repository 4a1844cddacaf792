"""Opening ONNX models."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from hsbox.errors import InputError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

SHIPPED_MODELS = Path(__file__).parent / "models"


def model_path(model: str | Path) -> Path:
    """The file of a shipped model given by name, or the path given."""
    return model if isinstance(model, Path) else SHIPPED_MODELS / f"{model}.onnx"


def open_model(model: str | Path, threads: int = 0) -> "InferenceSession":
    """Load a shipped model by name, or any by path, to run on `threads` cores (0 for all)."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
    import onnxruntime

    path = model_path(model)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # tiles differ in size, and each size would keep a block of its own
    # Spinning between runs would take cores from our own algebra.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no other base
        raise InputError(
            f"{path} is missing or is not an ONNX model.", "Give a file written by `hsbox train`, or reinstall hsbox."
        ) from error
