"""From frames under known lights to each pixel's response, strip by strip so that any size fits in memory."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.formats.blocks import gather, release, rows_per_block
from hsbox.job import Job
from hsbox.mask.calibration import Route
from hsbox.mask.led_fit import LedFit
from hsbox.physics.cube import Cube
from hsbox.physics.frame import Frame
from hsbox.physics.light import Datasheets, Light
from hsbox.physics.mask import WAVELENGTHS_NM, Floats

MAX_CLIPPED_SHARE = 0.01


def lights_of(route: Route, sheets: Datasheets) -> tuple[Light, ...]:
    """The lights that a route needs, in order."""
    return sheets.leds if route == "leds" else tuple(Light("line", float(nm)) for nm in WAVELENGTHS_NM)


def signal(frame: Frame, dark: Floats | float) -> Floats:
    """A frame less its dark, for one second of exposure where that is known, with NaN where it is saturated."""
    values = frame.values - np.asarray(dark, np.float32)
    values /= np.float32(frame.exposure_s or 1)
    values[frame.saturated] = np.nan
    return values


def fit_response(
    route: Route,
    frames: Sequence[NDArray[Any]],
    sheets: Datasheets,
    *,
    pattern: str | None = None,
    simulated: bool = False,
    job: Job | None = None,
) -> Cube:
    """Φ from one `signal` for each of the route's lights. A pixel that is NaN in any is marked as saturated.

    The sweep divides each frame by the source's power. `LedFit` describes the LED route.
    """
    job = job or Job()
    job.progress("Working out each pixel's response")
    if len(frames) != len(lights_of(route, sheets)):
        raise InputError(
            f"There are {len(frames)} frames for {len(lights_of(route, sheets))} lights.", "Give one each."
        )
    fit = None
    if route == "leds" and sheets.inks is not None and sheets.sensor is not None:
        fit = LedFit(frames, sheets.leds, sheets.inks, sheets.sensor, pattern, fit_peaks=not sheets.generic_inks)
        if fit.doubt:
            job.notice(fit.doubt)
    elif route == "leds" or sheets.source_power is None:
        raise InputError(
            "A datasheet is missing.", "A sweep needs the source's power; LEDs need inks and sensor curves."
        )
    shape = (*frames[0].shape, len(WAVELENGTHS_NM))
    unusable = np.zeros(shape[:2], np.bool_)

    def strips() -> Iterator[tuple[slice, Floats]]:
        count = max(rows_per_block(shape, np.float32) // 2 * 2, 2)
        for first in range(0, shape[0], count):
            job.checkpoint()
            job.progress("Working out each pixel's response", first, shape[0])
            span = slice(first, first + count)
            rows = np.moveaxis(np.stack([frame[span] for frame in frames], dtype=np.float32), 0, -1)
            for frame in frames:
                release(frame)
            unusable[span] = np.isnan(rows).any(axis=-1)
            rows[unusable[span]] = 0
            response = fit.response(rows, first) if fit else np.maximum(rows / np.asarray(sheets.source_power), 0)
            response[unusable[span]] = 0
            yield span, response

    return Cube(gather(shape, np.float32, strips()), WAVELENGTHS_NM, saturated=unusable, simulated=simulated)
