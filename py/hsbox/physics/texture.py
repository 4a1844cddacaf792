"""The unevenness of a sheet, which shows in transmitted light."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hsbox.physics.spot import FWHM_PER_SIGMA, SPOT_FWHM_MM

_FLOC_MM = 1.0  # assumed size of a clump of fibres


def paper_texture(shape: tuple[int, int], px_mm: float, rng: np.random.Generator) -> NDArray[np.float32]:
    """A random map with mean 0 whose standard deviation is about 1 once seen through the spot."""
    rows, cols = (n * px_mm / _FLOC_MM for n in shape)
    flocs = rng.standard_normal((int(rows) + 1, int(cols) + 1), dtype=np.float32)
    smooth = Image.fromarray(flocs).resize(shape[::-1], Image.Resampling.BICUBIC, box=(0, 0, cols, rows))
    flocs_in_spot = 4 * np.pi * (SPOT_FWHM_MM / FWHM_PER_SIGMA / _FLOC_MM) ** 2
    return np.asarray(smooth, np.float32) * np.float32(flocs_in_spot**0.5)
