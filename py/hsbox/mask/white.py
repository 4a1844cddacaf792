"""The white reference: the light's own spectrum, which a cube is divided by to give reflectance."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.physics.mask import Floats

GRID = 16  # cells a side over which a white frame is averaged: enough for uneven light, and little noise
_WEAKEST_SHARE = 0.02  # of the reference's strongest band

Region = tuple[int, int, int, int]  # x, y, width, height in pixels


@dataclass(frozen=True, eq=False)
class White:
    """The white's spectrum, and its relative brightness on a coarse grid over the frame. One cell means even light."""

    spectrum: Floats
    brightness: Floats

    def __post_init__(self) -> None:
        if not (self.spectrum.max() > 0 and self.brightness.min() > _WEAKEST_SHARE):
            raise InputError("The white reference is black, wholly or in part.", "Choose a well lit, white surface.")

    @property
    def lit_bands(self) -> NDArray[np.bool_]:
        """The bands with enough light to divide by."""
        lit: NDArray[np.bool_] = self.spectrum >= _WEAKEST_SHARE * self.spectrum.max()
        return lit

    def divide(self, strip: Floats, first_row: int, height: int) -> None:
        """Turn these rows of a cube of `height` rows into reflectance, in place."""
        down = _interpolation(len(self.brightness), height)[first_row : first_row + len(strip)]
        across = _interpolation(self.brightness.shape[1], strip.shape[1])
        strip /= (down @ self.brightness @ across.T)[..., None]
        strip /= np.maximum(self.spectrum, _WEAKEST_SHARE * self.spectrum.max())


def white_of_region(strips: Iterable[tuple[int, Floats]], region: Region) -> White:
    """The mean spectrum of a rectangle in a cube that comes in strips."""
    x, y, width, height = region
    parts = (strip[max(y - first, 0) : max(y + height - first, 0), x : x + width] for first, strip in strips)
    total = np.sum([part.sum(axis=(0, 1), dtype=np.float64) for part in parts], axis=0)
    return White((total / (width * height)).astype(np.float32), np.ones((1, 1), np.float32))


def white_of_frame(strips: Iterable[tuple[int, Floats]], shape: tuple[int, ...]) -> White:
    """From the cube of a white card that fills the view. The light may vary in brightness, but not in colour."""
    cell_rows, cell_columns = (np.arange(size) * min(GRID, size) // size for size in shape[:2])
    starts = np.flatnonzero(np.diff(cell_columns, prepend=-1))
    sums = np.zeros((cell_rows[-1] + 1, len(starts), shape[2]))
    for first, strip in strips:
        np.add.at(sums, cell_rows[first : first + len(strip)], np.add.reduceat(strip, starts, axis=1))
        del strip
    means = (sums / np.outer(np.bincount(cell_rows), np.bincount(cell_columns))[..., None]).astype(np.float32)
    spectrum = means.mean(axis=(0, 1))
    return White(spectrum, means.sum(axis=2) / (spectrum.sum() or np.float32(1)))


def _interpolation(cells: int, pixels: int) -> Floats:
    """Weights (pixels, cells) that interpolate linearly between cell centres."""
    positions = (np.arange(pixels) + 0.5) * cells / pixels - 0.5
    return np.array([np.interp(positions, np.arange(cells), unit) for unit in np.eye(cells)], np.float32).T
