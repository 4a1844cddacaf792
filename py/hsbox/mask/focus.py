"""The focus aid: how large and how sharp the mask's drops are, from a frame of something plain and white.

Randomly placed discs have the autocorrelation of one disc, which falls to half at 0.404 of its diameter.
"""

import msgspec
import numpy as np
from numpy.typing import NDArray

from hsbox.physics.frame import Frame
from hsbox.physics.sensor import MONO

GOOD_DROP_PX = (3.0, 8.0)
LEAST_SHARPNESS = 0.3
_WINDOW_PX = 384
_REACH_PX = 20
_HALF_WIDTH = 0.404
_LEAST_CONTRAST = 0.03


class Focus(msgspec.Struct, frozen=True):
    """`sharpness` is the contrast between pixels two apart, from 0 to 1, and peaks at best focus.

    `drop_px` is a drop's diameter as the sensor sees it, so blur makes it larger.
    """

    sharpness: float
    drop_px: float

    @property
    def advice(self) -> str:
        if self.sharpness < LEAST_SHARPNESS:
            return "Blurred: focus the relay lens until the sharpness peaks."
        if self.drop_px < GOOD_DROP_PX[0]:
            return "Drops look small: magnify more, or use a finer camera mode."
        if self.drop_px > GOOD_DROP_PX[1]:
            return "Drops look large: if this is the best focus, magnify less."
        return "Good, if the sharpness is at its peak."


def measure_focus(frame: Frame) -> Focus | None:
    """From the middle of the frame; None if no mask shows there."""
    top, left = (max(size - _WINDOW_PX, 0) // 4 * 2 for size in frame.values.shape)
    window = frame.values[top : top + _WINDOW_PX, left : left + _WINDOW_PX].astype(np.float64)
    if min(window.shape) < 3 * _REACH_PX:
        return None
    radii, shared = _autocorrelation(window, frame.mode.pattern)
    shared -= shared[radii > 0.8 * _REACH_PX].mean()  # what reaches that far is uneven light
    if shared[1] < max(_LEAST_CONTRAST**2, 0.05 * shared[0]):  # noise adds to lag zero alone
        return None
    half_width = np.interp(-shared[0] / 2, -np.minimum.accumulate(shared), radii)
    sharpness = np.sqrt(np.clip(2 * (shared[0] - np.interp(2, radii, shared)), 0, 1))
    return Focus(round(float(sharpness), 3), round(float(half_width) / _HALF_WIDTH, 1))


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
    kept = (pairs > 0.25 * pairs.max()) & (distance <= _REACH_PX)
    radii, groups = np.unique(distance[kept], return_inverse=True)
    return radii, np.bincount(groups, sums[kept] / pairs[kept]) / np.bincount(groups)
