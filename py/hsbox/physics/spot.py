"""The scanner's spot and the scan grid, applied to finely drawn maps.

A map is indexed [row, column] with its top-left corner at (0, 0) mm, and counts as zero beyond its edges.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

SPOT_FWHM_MM = 1.7  # Jiang et al. 2022, section 3.3; we take the profile to be Gaussian
FWHM_PER_SIGMA = 2.3548200450309493

_REACH_SIGMAS = 6  # a hole is up to a million times brighter than the stack beside it


def cell_centres(count: int, step_mm: float, start_mm: float = 0.0) -> NDArray[np.float64]:
    """Where the points of one axis of a scan lie."""
    return start_mm + (np.arange(count, dtype=np.float64) + 0.5) * step_mm


def spot_reach_mm(fwhm_mm: float = SPOT_FWHM_MM) -> float:
    """The distance beyond which the spot sees nothing."""
    return _REACH_SIGMAS * fwhm_mm / FWHM_PER_SIGMA


def spot_weights(offsets_mm: NDArray[np.float64], px_mm: float, fwhm_mm: float = SPOT_FWHM_MM) -> NDArray[np.float32]:
    """The share of the spot, along one axis, that falls on pixels at these distances from its centre."""
    sigma = fwhm_mm / FWHM_PER_SIGMA
    squares = (offsets_mm / sigma) ** 2
    weights = np.exp(-0.5 * squares) * (squares <= _REACH_SIGMAS**2) * (px_mm / sigma / (2 * np.pi) ** 0.5)
    return np.asarray(weights, np.float32)


def through_spot(
    field: ArrayLike, px_mm: float, xs_mm: ArrayLike, ys_mm: ArrayLike, fwhm_mm: float = SPOT_FWHM_MM
) -> NDArray[np.float32]:
    """What the spot sees of a map at each point of a grid: (len(ys), len(xs))."""
    values = np.asarray(field, np.float32)
    down = spot_weights(_offsets(ys_mm, values.shape[0], px_mm), px_mm, fwhm_mm)
    across = spot_weights(_offsets(xs_mm, values.shape[1], px_mm), px_mm, fwhm_mm)
    return down @ values @ across.T


def cell_means(
    field: ArrayLike, px_mm: float, xs_mm: ArrayLike, ys_mm: ArrayLike, step_mm: float
) -> NDArray[np.float32]:
    """The mean of a map over the square of side `step_mm` around each point of a grid: (len(ys), len(xs))."""
    values = np.asarray(field, np.float32)
    down = _overlaps(_offsets(ys_mm, values.shape[0], px_mm), px_mm, step_mm)
    across = _overlaps(_offsets(xs_mm, values.shape[1], px_mm), px_mm, step_mm)
    return down @ values @ across.T


def _offsets(points_mm: ArrayLike, pixels: int, px_mm: float) -> NDArray[np.float64]:
    return cell_centres(pixels, px_mm) - np.asarray(points_mm, np.float64).reshape(-1, 1)


def _overlaps(offsets_mm: NDArray[np.float64], px_mm: float, step_mm: float) -> NDArray[np.float32]:
    overlap = np.clip((px_mm + step_mm) / 2 - np.abs(offsets_mm), 0, min(px_mm, step_mm))
    return np.asarray(overlap / step_mm, np.float32)
