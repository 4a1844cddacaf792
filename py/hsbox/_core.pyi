"""The Rust numerics. Arrays must be C-contiguous; a wrong one raises ValueError or TypeError."""

from typing import Literal, final

import numpy as np
from numpy.typing import NDArray

_CubeArray = NDArray[np.float32] | NDArray[np.float64] | NDArray[np.int32]

SMOOTHING_WINDOW: int

@final
class Estimate:
    """The best picture and what was found in it. Pictures are flat arrays, row by row."""

    image: NDArray[np.float64]
    linear: NDArray[np.float64]
    band_weights: NDArray[np.float64]
    finding: Literal["writing", "structure", "nothing", "too_few_points"]
    p_value: float
    signal_to_noise: float
    hole_pixels: int

def smooth_spectra(cube: _CubeArray) -> NDArray[np.float64]: ...
def normalise(light: NDArray[np.float64]) -> NDArray[np.float64]: ...
def mean_difference(image: NDArray[np.float64]) -> float: ...
def select_bands(cube: _CubeArray, used: NDArray[np.bool_], smooth: bool) -> tuple[list[int], list[float]]: ...
def estimate_best(
    cube: _CubeArray, used: NDArray[np.bool_], saturated: NDArray[np.bool_], step_mm: float | None, spot_mm: float
) -> Estimate: ...
