"""Signal and noise of a NIRscan Nano that looks at its lamp through a sample."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsbox.physics.materials import MATERIALS, Material

FULL_SCALE = 0x7FFFFF
MAX_GAIN = 64
POINT_COLUMNS = 6  # counts here are those of a point this many mirror columns wide, at the highest gain

# Lamp, optics and detector together, in thousands of counts every 20 nm from 900 nm: our smoothing of a factory
# white reference in Weiwei Jiang's IMWUT-NIRS-Liquid data (MIT licence).
_RESPONSE = (
    *(32, 57, 112, 160, 214, 264, 289, 289, 278, 272, 275, 283, 296, 313, 338, 375, 421, 471, 521, 600, 663),
    *(701, 717, 711, 688, 666, 665, 668, 668, 658, 643, 622, 595, 560, 518, 470, 417, 362, 294, 154, 52),
)
_MEAN_COUNTS_AT_12_PAGES = 57.68  # Jiang et al. 2022, section 4.1

_NOISE_AT_635_US = 500.0  # from real files at the highest gain
_NOISE_FLOOR = 3.0  # assumed, as is noise in proportion to gain


def open_beam(nm: ArrayLike) -> NDArray[np.float64]:
    """Counts with no sample, scaled so that 12 pages give the paper's mean counts."""
    return _lamp_scale() * _response(nm)


def stack_spectrum(nm: ArrayLike, material: Material, layers: float) -> NDArray[np.float64]:
    """Counts through a blank stack."""
    return open_beam(nm) * 10.0 ** -material.absorbance(nm, layers)


def adc_readings(exposure_us: ArrayLike) -> NDArray[np.float64]:
    """How many conversions the device averages into one sample: 30,000 a second, less the first four."""
    return np.asarray(exposure_us, np.float64) * 0.03 - 4


def sample_noise(exposure_us: ArrayLike = 635, repeats: int = 1, gain: int = MAX_GAIN) -> NDArray[np.float64]:
    """The standard deviation of a raw sample, in counts at that gain. It does not depend on the light."""
    averaged = _NOISE_AT_635_US * np.sqrt(adc_readings(635) / adc_readings(exposure_us))
    return np.asarray(np.hypot(averaged * gain / MAX_GAIN, _NOISE_FLOOR) / repeats**0.5)


def _response(nm: ArrayLike) -> NDArray[np.float64]:
    knots = 880 + 20 * np.arange(len(_RESPONSE) + 2)
    return np.asarray(np.interp(np.asarray(nm, np.float64), knots, (0, *_RESPONSE, 0)))


@cache
def _lamp_scale() -> float:
    nm = np.linspace(900, 1700, 228)
    return _MEAN_COUNTS_AT_12_PAGES / float(np.mean(_response(nm) * 10.0 ** -MATERIALS["paper"].absorbance(nm, 12)))
