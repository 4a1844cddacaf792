"""The near-infrared paper's processing, exactly: smoothing, normalisation, mean difference and Algorithm 1.

Jiang et al., "Near-infrared Imaging for Information Embedding and Extraction with Layered Structures",
ACM Transactions on Graphics, 2022, section 4. The work is done in Rust, with the GIL released.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsbox import _core
from hsbox.errors import InputError
from hsbox.physics.cube import Cube

SMOOTHING_WINDOW = _core.SMOOTHING_WINDOW
MAX_BANDS = 4096  # Algorithm 1 takes time in proportion to the square of this


@dataclass(frozen=True, eq=False)
class Selection:
    """What Algorithm 1 found.

    Attributes:
        order: every band, counted from 0, in order of selection.
        curve: the mean difference after each step.
    """

    order: tuple[int, ...]
    curve: NDArray[np.float64]

    @property
    def count(self) -> int:
        """How many bands give the largest mean difference."""
        return int(self.curve.argmax()) + 1

    @property
    def bands(self) -> tuple[int, ...]:
        """The bands that make the picture."""
        return self.order[: self.count]


def smooth_spectra(cube: ArrayLike) -> NDArray[np.float64]:
    """Savitzky-Golay (11, 3), then a moving average (11), along the bands of a (rows, columns, bands) array.

    Edges are as SciPy's: `interp`, then `reflect`. With fewer than 11 bands, the values come back unsmoothed.
    """
    return _core.smooth_spectra(core_array(cube))


def normalise(light: ArrayLike, valid: ArrayLike | None = None) -> NDArray[np.float64]:
    """Clip a picture to its 2nd and 98th percentiles, scale it to 0-1 and invert it, so that ink is 1.

    Pixels that are not finite or not `valid` take no part and come out as 0, as does a flat picture.
    """
    values = np.asarray(light, np.float64)
    if valid is not None:
        values = np.where(_mask(valid, values.shape), values, np.nan)
    return _core.normalise(values.ravel()).reshape(values.shape)


def mean_difference(image: ArrayLike) -> float:
    """The mean of the values above 0.5 minus the mean of those below; 0 if either side is empty."""
    return _core.mean_difference(np.asarray(image, np.float64).ravel())


def select_bands(cube: ArrayLike, valid: ArrayLike | None = None, *, smooth: bool = False) -> Selection:
    """Algorithm 1: add, one by one, the band that gives the largest mean difference. The first wins a tie.

    Args:
        cube: (rows, columns, bands). The paper uses smoothed spectra.
        valid: (rows, columns), the pixels to use. By default, those whose bands are all finite.
        smooth: apply `smooth_spectra` on the way, which saves a copy of the cube.
    """
    values = core_array(cube)
    if values.shape[2] > MAX_BANDS:
        raise InputError(
            f"The cube has {values.shape[2]} bands, and Algorithm 1 takes at most {MAX_BANDS}.",
            "Check that the bands are the last axis, or use the method `best`.",
        )
    used = finite_pixels(values) if valid is None else _mask(valid, values.shape[:2])
    with core_errors():
        order, curve = _core.select_bands(values, used, smooth)
    return Selection(tuple(order), np.array(curve))


def core_array(cube: ArrayLike) -> NDArray[Any]:
    """A cube as the Rust core reads it, with no loss of precision, and copied only if it must be."""
    values = Cube(np.asarray(cube)).values
    exact = next((kind for kind in (np.float32, np.int32) if np.can_cast(values.dtype, kind)), np.float64)
    return np.require(values, exact, ["C_CONTIGUOUS", "ALIGNED"])


def finite_pixels(values: NDArray[Any]) -> NDArray[np.bool_]:
    """The pixels of a cube whose bands are all finite."""
    if values.dtype.kind != "f":
        return np.ones(values.shape[:2], bool)
    return np.asarray(np.isfinite(values).all(axis=2))


@contextmanager
def core_errors() -> Iterator[None]:
    """Give the Rust core's refusals a remedy."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error), "Check the cube; a point that was not measured should be NaN.") from None


def _mask(valid: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    mask = np.ascontiguousarray(valid, bool)
    if mask.shape != shape:
        raise InputError(f"`valid` has shape {mask.shape}, not {shape}.", "Give one flag for each pixel.")
    return mask
