"""The spectral cube that every part of hsbox passes around."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError


@dataclass(frozen=True, eq=False)
class Cube:
    """A spectrum at every pixel.

    Attributes:
        values: (rows, columns, bands) of any real type, row 0 at the top; may be memory-mapped.
            NaN marks what was not measured.
        wavelengths_nm: one for each band, or None where the source gives none.
        step_mm: the distance between pixels, if known.
        saturated: (rows, columns), true where the detector clipped.
        good_bands: one for each band, false where the data do not support the band.
        simulated: whether the data came from the virtual rig.
    """

    values: NDArray[Any]
    wavelengths_nm: NDArray[np.float64] | None = None
    step_mm: float | None = None
    saturated: NDArray[np.bool_] | None = None
    good_bands: NDArray[np.bool_] | None = None
    simulated: bool = False

    def __post_init__(self) -> None:
        shape = self.values.shape
        if len(shape) != 3 or 0 in shape or self.values.dtype.kind not in "buif":
            raise InputError(
                f"An array of {self.values.dtype} with shape {shape} is not a cube.",
                "Give real numbers as (rows, columns, bands).",
            )
        for name, wanted in (("wavelengths_nm", shape[2:]), ("good_bands", shape[2:]), ("saturated", shape[:2])):
            given = getattr(self, name)
            if given is not None and np.shape(given) != wanted:
                raise InputError(
                    f"`{name}` has shape {np.shape(given)}, but a cube of shape {shape} needs {wanted}.",
                    "Check that the axes are in the order rows, columns, bands.",
                )
        if self.step_mm is not None and not 0 < self.step_mm < math.inf:
            raise InputError(f"The step is {self.step_mm} mm.", "Give a step above zero.")
