"""Colour from spectra, through the CIE 1931 standard observer."""

import numpy as np
from numpy.typing import NDArray

from hsbox.physics.mask import WAVELENGTHS_NM, Floats

# The fit of Wyman, Sloan and Shirley (JCGT 2(2), 2013): height, centre, and the sigma below and above it.
_OBSERVER_LOBES = (
    ((1.056, 599.8, 37.9, 31.0), (0.362, 442.0, 16.0, 26.7), (-0.065, 501.1, 20.4, 26.2)),
    ((0.821, 568.8, 46.9, 40.5), (0.286, 530.9, 16.3, 31.1)),
    ((1.217, 437.0, 11.8, 36.0), (0.681, 459.0, 26.0, 13.8)),
)
_XYZ_TO_SRGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])


def observer() -> NDArray[np.float64]:
    """The colour matching functions x, y and z, as (3, bands)."""
    curves = np.zeros((3, len(WAVELENGTHS_NM)))
    for curve, lobes in zip(curves, _OBSERVER_LOBES, strict=True):
        for height, centre, below, above in lobes:
            offset = WAVELENGTHS_NM - centre
            curve += height * np.exp(-0.5 * (offset / np.where(offset < 0, below, above)) ** 2)
    return curves


def linear_rgb(spectra: Floats) -> Floats:
    """Linear sRGB of spectra (..., bands), balanced so that a flat spectrum of 1 is white."""
    weights = _XYZ_TO_SRGB @ observer()
    weights /= weights.sum(axis=1, keepdims=True)
    rgb: Floats = spectra.reshape(-1, spectra.shape[-1]) @ weights.T.astype(np.float32)
    return rgb.reshape(*spectra.shape[:-1], 3)


def encode_srgb(linear: Floats, white: float = 1.0) -> NDArray[np.uint8]:
    """8-bit sRGB values of linear ones, with `white` at 255."""
    levels = np.linspace(0, 1, 4096)
    table = np.rint(255 * np.where(levels <= 0.0031308, 12.92 * levels, 1.055 * levels ** (1 / 2.4) - 0.055))
    index = np.clip(linear * np.float32(4095 / white) + 0.5, 0, 4095).astype(np.uint16)
    encoded: NDArray[np.uint8] = table.astype(np.uint8)[index]
    return encoded
