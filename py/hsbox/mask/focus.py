"""The focus aid: how large and how sharp the mask's drops are, from a frame of something plain and white.

Randomly placed discs have the autocorrelation of one disc, and blur rounds off its tip. The drop size and blur are
those of the model that fits best. Lag zero is left out, because noise adds to it alone.
"""

import functools

import msgspec
import numpy as np
from numpy.typing import NDArray

from hsbox.physics.frame import Frame
from hsbox.physics.sensor import MONO

GOOD_DROP_PX = (3.0, 8.0)
GOOD_BLUR_SHARE = 0.25  # of a drop's diameter
_WINDOW_PX = 384
_REACH_PX = 18
_DROPS_PX = np.geomspace(1.5, 24, 70)
_BLURS_PX = np.concatenate([np.arange(0, 2, 0.1), np.arange(2, 6.1, 0.25)])
_LEAST_CONTRAST = 0.03


class Focus(msgspec.Struct, frozen=True):
    """`sharpness` is the share of the mask's contrast that survives the blur, from 0 to 1. `blur_px` is a sigma."""

    sharpness: float
    drop_px: float
    blur_px: float

    @property
    def advice(self) -> str:
        if self.blur_px > GOOD_BLUR_SHARE * self.drop_px:
            return "Blurred: focus the relay lens on the mask."
        if self.drop_px < GOOD_DROP_PX[0]:
            return "Drops look small: magnify more, or use a finer camera mode."
        if self.drop_px > GOOD_DROP_PX[1]:
            return "Drops look large: magnify less, or use a binned camera mode."
        return "Good."


def measure_focus(frame: Frame) -> Focus | None:
    """From the middle of the frame; None if no mask shows there."""
    top, left = (max(size - _WINDOW_PX, 0) // 4 * 2 for size in frame.values.shape)
    window = frame.values[top : top + _WINDOW_PX, left : left + _WINDOW_PX].astype(np.float64)
    if min(window.shape) < 3 * _REACH_PX:
        return None
    radii, measured = _autocorrelation(window, frame.mode.pattern)
    if measured[0] < _LEAST_CONTRAST**2:
        return None
    models, kept = _models(tuple(radii))
    # A free offset takes up uneven light.
    centred, target = models - models.mean(axis=-1, keepdims=True), measured - measured.mean()
    fit = centred @ target / np.linalg.norm(centred, axis=-1)
    drop, blur = np.unravel_index(fit.argmax(), fit.shape)
    return Focus(round(float(kept[drop, blur]), 2), round(float(_DROPS_PX[drop]), 1), round(float(_BLURS_PX[blur]), 2))


def _autocorrelation(
    window: NDArray[np.float64], pattern: str | None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Of relative brightness, by distance. A colour sensor's green pixels are used, which lie like a chessboard's."""
    rows, columns = np.indices(window.shape)
    used = np.ones(window.shape, np.bool_) if pattern == MONO else (rows + columns) % 2 == ((pattern or "RG")[0] != "G")
    relative = np.where(used, window / max(window[used].mean(), 1e-6) - 1, 0)
    down, across = np.mgrid[-_REACH_PX : _REACH_PX + 1, 0 : _REACH_PX + 1]
    sums, pairs = (
        np.fft.irfft2(np.abs(np.fft.rfft2(each)) ** 2, window.shape)[down, across] for each in (relative, used)
    )
    distance = np.hypot(down, across)
    kept = (pairs > 0.25 * pairs.max()) & (distance > 0) & (distance <= _REACH_PX)
    radii, groups = np.unique(distance[kept], return_inverse=True)
    return radii, np.bincount(groups, sums[kept] / pairs[kept]) / np.bincount(groups)


@functools.cache
def _models(radii: tuple[float, ...]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each drop size and blur: the autocorrelation at `radii`, and the share of contrast that is kept."""
    from scipy.special import j0, j1

    frequency = np.linspace(0.005, 6, 500)
    disc = (j1(frequency * _DROPS_PX[:, None] / 2) / frequency) ** 2 * frequency
    power = disc[:, None] * np.exp(-((frequency * _BLURS_PX[:, None]) ** 2))
    return power @ j0(np.outer(frequency, radii)), np.sqrt(power.sum(axis=-1) / disc.sum(axis=-1, keepdims=True))
