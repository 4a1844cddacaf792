"""From an array to the cells of its visible part."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image
from rich.segment import Segment

from hsbox.report.colours import colourise
from hsbox.tui.widgets.cells import to_cells
from hsbox.tui.widgets.viewport import Viewport, Window

_TONES = 31  # of the colour map: more would not show, and each costs a style
_SMOOTH_BELOW = 6  # screen pixels to a pixel; from here on each pixel is drawn as a square


class Painting(NamedTuple):
    cells: list[list[Segment]]
    cursor: tuple[int, int]  # its column, and its row in half cells
    scale: float  # screen pixels to a pixel of the array


def paint(values: NDArray[Any], view: Viewport, width: int, height: int, console: bool, gap: Segment) -> Painting:
    """Fit `values` into so many cells: (rows, columns) from 0 to 1, or 8-bit (rows, columns, 3). NaN becomes `gap`."""
    shown = np.rot90(values[:, ::-1] if view.mirrored else values, -view.turns)
    rows, columns = shown.shape[:2]
    window = view.window(columns, rows, width, 2 * height)
    scale = window.width / (window.right - window.left)
    window = window._replace(height=window.height + window.height % 2)
    smooth = view.zoom == 1 or scale < _SMOOTH_BELOW
    if shown.ndim == 3:
        cells = to_cells(_resample(shown, window, smooth), console)
    else:
        cells = to_cells(_colour(_resample(np.nan_to_num(shown).astype(np.float32), window, smooth), console), console)
        missing = _resample(np.isnan(shown).astype(np.float32), window, smooth) > 0.99
        for row, column in np.argwhere(missing[0::2] & missing[1::2]).tolist():
            cells[row][column] = gap
    x = (view.x * columns - window.left) * scale
    y = (view.y * rows - window.top) / (window.bottom - window.top) * window.height
    return Painting(cells, (min(int(x), window.width - 1), min(int(y), window.height - 1)), scale)


def grey(levels: ArrayLike) -> NDArray[np.uint8]:
    """Levels from 0 to 255 as a picture that `paint` leaves grey."""
    return np.repeat(np.asarray(levels).astype(np.uint8)[..., None], 3, axis=2)


def _resample(values: NDArray[Any], window: Window, smooth: bool) -> NDArray[Any]:
    image = Image.fromarray(np.ascontiguousarray(values))
    method = Image.Resampling.BICUBIC if smooth else Image.Resampling.NEAREST
    return np.asarray(image.resize((window.width, window.height), method, box=window[:4], reducing_gap=3.0))


def _colour(values: NDArray[np.float32], console: bool) -> NDArray[np.uint8]:
    tones = np.rint(values.clip(0, 1) * _TONES) / _TONES
    if console:  # its four greys are evenly spaced, which no choice of its colours is
        return grey(255 * tones)
    return colourise(tones)
