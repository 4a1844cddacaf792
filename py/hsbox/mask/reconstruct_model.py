"""Running a reconstruction model, and the contract that its ONNX file keeps.

Inputs, of which a model may take any: `frame` and `variance`, (1, rows, columns), and `response`, with the bands
last. The output `cube` is shaped like the response. Rows and columns are multiples of 16.
"""

import hashlib
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from hsbox.errors import InputError, require_known_version
from hsbox.inference import open_model
from hsbox.mask.reconstruct_units import sample_patches
from hsbox.physics.mask import Floats

FORMAT_KEY, FORMAT_VERSION = "hsbox_mask_format", 1
FINGERPRINT_KEY = "hsbox_mask_fingerprint"  # only in a model that was trained for one fixed mask


def fingerprint(response: NDArray[Any]) -> str:
    """A short name for one calibration."""
    return hashlib.sha256(str(response.shape).encode() + sample_patches(response).tobytes()).hexdigest()[:16]


class ModelSolver:
    """A model that has been checked against a calibration, and turns tiles into cubes."""

    def __init__(self, model: str | Path, response: NDArray[Any]) -> None:
        self._session = open_model(model, threads=1)  # whole tiles run side by side instead
        self._inputs = [each.name for each in self._session.get_inputs()]
        facts = self._session.get_modelmeta().custom_metadata_map
        if not facts.get(FORMAT_KEY, "").isdecimal():
            raise InputError(f"{model} is not a model for the mask camera.", "Give one written by `hsbox train mask`.")
        require_known_version(model, int(facts[FORMAT_KEY]), FORMAT_VERSION)
        if FINGERPRINT_KEY in facts and facts[FINGERPRINT_KEY] != fingerprint(response):
            raise InputError(
                f"{model} was trained for another calibration, and works with no other.",
                "Train it again for this one, or leave the model out to use the shipped one.",
            )

    def __call__(self, frame: Floats, response: Floats, variance: Floats) -> Floats:
        offered = {"frame": frame, "response": response, "variance": variance}
        cube: Floats = self._session.run(["cube"], {name: offered[name][None] for name in self._inputs})[0][0]
        return cube
