"""Automatic exposure and frame averaging, for any camera."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hsbox.devices.camera.interface import Camera
from hsbox.physics.frame import Frame

FIRST_EXPOSURE_S = 0.01
TARGET_LEVEL = 0.8  # of full scale; the black level and noise use some of the rest
DIM_LEVEL = 0.05  # below this at the longest exposure, there is too little light to work with
_IGNORED_SHARE = 1e-4  # hot pixels and glints may clip: they are flagged and left out of the fit
_MAX_TRIALS = 12


def bright_level(frame: Frame) -> float:
    """The level that all but the ignored share of pixels stay under."""
    # An odd step visits every Bayer colour.
    step = 3 if frame.values.size > 2_000_000 else 1
    return float(np.quantile(frame.values[::step, ::step], 1 - _IGNORED_SHARE))


def next_exposure(frame: Frame, limits_s: tuple[float, float]) -> float | None:
    """A better exposure than this frame's, or None if it is right or as near as the camera gets."""
    assert frame.exposure_s is not None
    clipped = np.count_nonzero(frame.saturated) > _IGNORED_SHARE * frame.saturated.size
    factor = 0.2 if clipped else TARGET_LEVEL / max(bright_level(frame), TARGET_LEVEL / 30)
    better = float(np.clip(frame.exposure_s * factor, *limits_s))
    return None if 0.92 < better / frame.exposure_s < 1.15 else better


def auto_expose(camera: Camera, exposure_s: float, checkpoint: Callable[[], object]) -> Frame:
    """Starting from `exposure_s`, a frame that is as bright as it can be without clipping."""
    for _ in range(_MAX_TRIALS):
        checkpoint()
        frame = camera.grab(exposure_s)
        better = next_exposure(frame, camera.exposure_limits_s)
        if better is None:
            break
        exposure_s = better
    return frame


def average(camera: Camera, first: Frame, count: int, checkpoint: Callable[[], object]) -> Frame:
    """The mean of `first` and further frames like it, `count` in all. A pixel that clips in any is saturated."""
    assert first.exposure_s is not None
    total, saturated, total_s = first.values.copy(), first.saturated.copy(), first.exposure_s
    for _ in range(count - 1):
        checkpoint()
        frame = camera.grab(first.exposure_s)
        total += frame.values
        saturated |= frame.saturated
        total_s += frame.exposure_s or 0.0
    total /= count
    return replace(first, values=total, saturated=saturated, exposure_s=total_s / count)
