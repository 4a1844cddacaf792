"""The light through a stack of one thickness, from a scan or from single spectra."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.formats.blocks import row_blocks
from hsbox.formats.spectrum import Spectrum
from hsbox.layers.algorithm1 import smooth_spectra
from hsbox.physics.cube import Cube

_FEWEST_BANDS, _MOST_BANDS = 11, 4000
_NOISE_WINDOW = 61  # bands
_SAME_NM = 0.5

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Light:
    """A mean spectrum, averaged before any logarithm: noise makes single counts negative, and would bias their logs.

    `relative` values are already divided by their own reference.
    """

    source: str
    wavelengths_nm: Floats
    values: Floats
    relative: bool = False
    simulated: bool = False

    def __post_init__(self) -> None:
        if not _FEWEST_BANDS <= len(self.values) <= _MOST_BANDS or not np.isfinite(self.values).all():
            raise InputError(
                f"{self.source} is not a whole spectrum of {_FEWEST_BANDS} to {_MOST_BANDS} bands.",
                "Scan with --profile paper.",
            )

    @cached_property
    def smoothed(self) -> Floats:
        return _smooth(self.values)

    @cached_property
    def noise(self) -> Floats:
        """The standard deviation of `smoothed`, from the roughness of the spectrum around each band."""
        squares = np.pad(np.diff(self.values, 2) ** 2 / 6, _NOISE_WINDOW // 2 + 1, "symmetric")
        impulse = np.zeros(_NOISE_WINDOW)
        impulse[_NOISE_WINDOW // 2] = 1
        local = np.convolve(squares, np.ones(_NOISE_WINDOW) / _NOISE_WINDOW, "valid")
        return np.asarray(np.sqrt(local) * np.linalg.norm(_smooth(impulse)))

    def require_like(self, other: "Light") -> None:
        same_count = len(self.values) == len(other.values)
        if not same_count or np.abs(self.wavelengths_nm - other.wavelengths_nm).max() > _SAME_NM:
            raise InputError(
                f"{self.source} and {other.source} have different wavelengths.",
                "Measure all of them with one spectrometer and the same settings.",
            )
        if self.relative != other.relative:
            raise InputError(
                f"Only one of {self.source} and {other.source} holds its own reference.", "Give files of one kind."
            )


def light_of_cube(source: str, cube: Cube) -> Light:
    """The mean of the points that were measured and did not saturate."""
    if cube.wavelengths_nm is None:
        raise InputError(f"{source} has no wavelengths.", "Add them with `hsbox convert --wavelengths`.")
    total, count = np.zeros(cube.values.shape[2]), 0
    for first, block in row_blocks(cube.values):
        usable = np.isfinite(block).all(axis=2)
        if cube.saturated is not None:
            usable &= ~cube.saturated[first : first + len(block)]
        total, count = total + block[usable].sum(axis=0, dtype=np.float64), count + int(usable.sum())
    if not count:
        raise InputError(f"Every point of {source} is saturated or unmeasured.", "Scan it again.")
    return Light(source, cube.wavelengths_nm, total / count, simulated=cube.simulated)


def light_of_spectrum(source: str, spectrum: Spectrum) -> Light:
    """Where the file has a reference, the ratio to it, which does not depend on the gain that the scan chose."""
    nm = spectrum.wavelengths_nm
    if np.isnan(spectrum.intensity).all():
        return Light(source, nm, np.nan_to_num(10**-spectrum.absorbance), relative=True)
    if (spectrum.reference > 0).all():
        return Light(source, nm, spectrum.intensity / spectrum.reference, relative=True)
    return Light(source, nm, spectrum.intensity)


def mean_light(lights: Sequence[Light]) -> Light:
    first = lights[0]
    for other in lights[1:]:
        first.require_like(other)
    values = np.mean([light.values for light in lights], axis=0)
    return Light(first.source, first.wavelengths_nm, values, first.relative, any(light.simulated for light in lights))


def _smooth(values: Floats) -> Floats:
    return np.asarray(smooth_spectra(values[None, None])[0, 0], np.float64)
