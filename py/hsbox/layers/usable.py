"""The bands and points of a cube that a picture can be made from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.layers.algorithm1 import core_array, finite_pixels
from hsbox.physics.cube import Cube

# A band that is missing at more than this share of the scanned points is dropped; otherwise the points are.
_MOST_MISSING = 0.05


@dataclass(frozen=True, eq=False)
class Usable:
    """A cube's sound bands. `bands` numbers them in the whole cube; `used` is measured and not saturated."""

    values: NDArray[Any]
    bands: NDArray[np.intp]
    wavelengths_nm: NDArray[np.float64] | None
    measured: NDArray[np.bool_]
    saturated: NDArray[np.bool_]
    used: NDArray[np.bool_]
    notes: tuple[str, ...]


def usable_part(cube: Cube) -> Usable:
    """Drop the bands that are marked bad or often missing, and flag the points that remain whole."""
    values = core_array(cube.values)
    good = np.ones(values.shape[2], bool) if cube.good_bands is None else np.asarray(cube.good_bands, bool)
    measured = finite_pixels(values)
    if not measured.all():
        good = good & _seldom_missing(values)
    if not good.any():
        raise InputError("The cube has no usable band.", "Check its list of bad bands and its missing values.")
    bands = np.flatnonzero(good)
    if not good.all():
        values = values.take(bands, axis=2)
        measured = finite_pixels(values)
    saturated = np.zeros_like(measured) if cube.saturated is None else np.ascontiguousarray(cube.saturated, bool)
    measured |= saturated
    if not measured.any():
        raise InputError("The cube has no measured point.", "Scan at least one point first.")
    counts = {
        "Bands that are marked bad or have gaps are left out": np.count_nonzero(~good),
        "Points that were not measured are drawn as bare paper": np.count_nonzero(~measured),
        "Saturated points are left out": np.count_nonzero(saturated),
    }
    notes = tuple(f"{what}: {count}." for what, count in counts.items() if count)
    wavelengths_nm = None if cube.wavelengths_nm is None else np.asarray(cube.wavelengths_nm, np.float64)[bands]
    return Usable(values, bands, wavelengths_nm, measured, saturated, measured & ~saturated, notes)


def _seldom_missing(values: NDArray[Any]) -> NDArray[np.bool_]:
    finite = np.isfinite(values)
    scanned = np.count_nonzero(finite.any(axis=2))
    present = finite.sum(axis=(0, 1), dtype=np.int32)
    return np.asarray(present >= min((1 - _MOST_MISSING) * scanned, present.max()))
