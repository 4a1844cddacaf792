"""The colours that pictures, plots, pages and the terminal share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

TEXT, MUTED, GRID, WARNING = "#1f2430", "#667085", "#e4e7ec", "#b54708"
SERIES = ("#5b2a86", "#e8590c", "#0b7285", "#c2255c", "#5c940d", "#1c64d8", "#a37a00", "#667085")
NOT_MEASURED = (128, 134, 146)

# Night to candlelight. It brightens steadily, so it also reads in grey and with any colour vision.
_STOPS = np.array([(9, 8, 28), (58, 20, 96), (140, 36, 108), (214, 72, 72), (248, 156, 48), (255, 246, 200)])
_TABLE = np.stack(
    [np.interp(np.linspace(0, 1, 256), np.linspace(0, 1, len(_STOPS)), channel) for channel in _STOPS.T], axis=1
).astype(np.uint8)


def to_bytes(values: ArrayLike) -> NDArray[np.uint8]:
    """0 to 1 as 0 to 255, with NaN as 0."""
    return np.asarray(np.rint(np.clip(np.nan_to_num(np.asarray(values, np.float32)), 0, 1) * 255), np.uint8)


def colourise(values: ArrayLike) -> NDArray[np.uint8]:
    """RGB for values from 0 (dark) to 1 (bright). NaN is grey."""
    colours = _TABLE[to_bytes(values)]
    colours[np.isnan(np.asarray(values, np.float32))] = NOT_MEASURED
    return colours
