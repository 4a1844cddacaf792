"""The lights that a mask is calibrated with, and what must be known about them beforehand."""

from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np

from hsbox.physics.mask import Floats, bell
from hsbox.physics.spot import FWHM_PER_SIGMA


class Light(msgspec.Struct, frozen=True):
    """What is in front of the lens. `width_nm` is an LED's full width at half maximum."""

    kind: Literal["scene", "white", "dark", "line", "led"]
    peak_nm: float = 0.0
    width_nm: float = 0.0


def led_spectra(peaks_nm: Floats, widths_nm: Floats) -> Floats:
    """Each LED's share of its power in each band, from its datasheet peak and width: (LEDs, bands)."""
    spectra = bell(peaks_nm, widths_nm / FWHM_PER_SIGMA)
    shares: Floats = spectra / spectra.sum(axis=-1, keepdims=True, dtype=np.float32)
    return shares


@dataclass(frozen=True, eq=False)
class Datasheets:
    """What the user knows about the parts. A sweep needs `source_power`; the LED route needs the rest.

    Attributes:
        source_power: the monochromator's output in each band, in any unit. Cubes come out in that unit.
        leds: in order of their peaks.
        inks: absorbance of one drop of each ink, (inks, bands).
        sensor: red, green and blue sensitivity, or one curve for a mono sensor, filters included.
        generic_inks: whether `inks` are only typical ones, too rough to check the LEDs' peaks against.
    """

    source_power: Floats | None = None
    leds: tuple[Light, ...] = ()
    inks: Floats | None = None
    sensor: Floats | None = None
    generic_inks: bool = False
