"""Running one of the two enhancement networks."""

from pathlib import Path

import numpy as np

from hsbox.errors import InputError
from hsbox.inference import model_path, open_model
from hsbox.layers.enhance.geometry import Plane


class Network:
    """An ONNX model with one input, of the given name, and two outputs."""

    def __init__(self, model: str | Path, input_name: str) -> None:
        self._session = open_model(model)
        self._input_name = input_name
        if [each.name for each in self._session.get_inputs()] != [input_name]:
            raise InputError(
                f"{model_path(model)} is a model for another job.",
                "Use one from `hsbox train separate` to separate layers, and one from `hsbox train enhance` otherwise.",
            )

    def __call__(self, planes: Plane) -> tuple[Plane, Plane]:
        """Both outputs for one (channels, rows, columns) sample."""
        first, second = self._session.run(None, {self._input_name: planes[None]})
        return first[0], second[0]


def sigmoid(logits: Plane) -> Plane:
    """Probabilities from logits."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits), np.float32)
