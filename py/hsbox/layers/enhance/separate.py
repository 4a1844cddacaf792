"""Splitting a picture of two overlapping layers of writing.

The network knows writing at one size only, so each line is found, scaled into a strip, split, and scaled back.
"""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsbox.layers.enhance.geometry import STRIP_ROWS, UPSCALE, Box, Plane, ink_box, resample, strip_around, widened
from hsbox.layers.enhance.network import Network, sigmoid
from hsbox.layers.enhance.sharpen import checked_picture, enhance

_SMALLEST_LINE = 4 * UPSCALE  # four points: lower writing cannot be told apart
_STROKES_PER_STRIP = 7  # a strip's height in stroke widths, where lines run into each other
_STRIPS_PER_BLOCK = 2  # a band of ink higher than this is taken for several lines
_WINDOW_COLUMNS = 256
_SURE_OF_TWO = 1.0  # the logit above which a line holds two layers


def separate(
    image: ArrayLike, step_mm: float | None = None, *, has_ink: bool | None = None, model: str | Path = "separate"
) -> Plane:
    """Infer two overlapping layers of ink, as (2, 4 rows, 4 columns). The arguments are those of `enhance`.

    Light cannot tell which layer lies on top: in each line, the one with more ink comes first. Where nothing
    overlaps, the first is `enhance`'s result and the second is 0.
    """
    network = Network(model, "strip")
    picture, ink = checked_picture(image, step_mm), enhance(image, step_mm, has_ink=has_ink)
    layers = np.stack([ink, np.zeros_like(ink)])
    inked = ink > 0.5
    for rows in _bands(inked):
        area, scale = _frame(inked[rows], rows.start)
        shape = round(area.height * scale), round(area.width * scale)
        split = _split(network, resample(picture, shape, area.scaled(1 / UPSCALE, 1 / UPSCALE)))
        if split is not None:
            _paste(split, area, layers[:, rows], rows.start)
    return layers


def _bands(inked: NDArray[np.bool_]) -> Iterator[slice]:
    """The runs of rows that hold ink and are high enough to be writing, each with a margin for soft edges."""
    edges = np.flatnonzero(np.diff(inked.any(1), prepend=False, append=False))
    for top, bottom in edges.reshape(-1, 2).tolist():
        if bottom - top >= _SMALLEST_LINE:
            yield slice(max(0, top - 1), bottom + 1)


def _frame(inked: NDArray[np.bool_], top: int) -> tuple[Box, float]:
    """The area to show the network for a band of ink that starts at row `top`, and the factor by which to scale it."""
    ink = ink_box(inked)
    outline = (inked[1:] != inked[:-1]).sum() + (inked[:, 1:] != inked[:, :-1]).sum() + ink.width
    strip_height = max(_STROKES_PER_STRIP * 2 * float(inked.sum() / outline), 3 * _SMALLEST_LINE)
    if ink.height < _STRIPS_PER_BLOCK * strip_height:
        area = strip_around(inked)
        strip_height = area.height
    else:
        area = widened(ink, STRIP_ROWS / strip_height)
    return area._replace(top=area.top + top, bottom=area.bottom + top), STRIP_ROWS / strip_height


def _split(network: Network, picture: Plane) -> Plane | None:
    """Both layers of a picture at the network's scale, or None if it holds one. Overlapping windows are blended."""
    rows, columns = picture.shape
    width = min(columns, _WINDOW_COLUMNS)
    taper = np.outer(np.hanning(STRIP_ROWS + 2)[1:-1], np.hanning(width + 2)[1:-1]).astype(np.float32)
    total, weight, votes = np.zeros((2, rows, columns), np.float32), np.zeros_like(picture), []
    for top, left in itertools.product(_starts(rows, STRIP_ROWS), _starts(columns, width)):
        window = np.s_[..., top : top + STRIP_ROWS, left : left + width]
        logits, two = network(picture[window][None])
        layers = sigmoid(logits)
        # Each window chooses its own order of layers; make it agree with what is there already.
        if np.vdot(layers[0] - layers[1], total[window][0] - total[window][1]) < 0:
            layers = layers[::-1]
        total[window] += taper * layers
        weight[window] += taper
        votes.append(float(two))
    if np.mean(votes) < _SURE_OF_TWO:
        return None
    total /= weight
    return total if total[0].sum() >= total[1].sum() else total[::-1]


def _starts(length: int, window: int) -> list[int]:
    """Where windows start, so that they cover `length` and overlap by half or more."""
    return [round(start) for start in np.linspace(0, length - window, math.ceil(2 * length / window) - 1)]


def _paste(split: Plane, area: Box, band: Plane, top: int) -> None:
    """Scale the layers that cover `area` back into `band`, the rows of the result from `top` on."""
    _, rows, columns = band.shape
    left, right = max(0, math.floor(area.left)), min(columns, math.ceil(area.right))
    part = Box(left - area.left, top - area.top, right - area.left, top + rows - area.top)
    part = part.scaled(split.shape[2] / area.width, split.shape[1] / area.height)
    for layer, result in zip(split, band, strict=True):
        result[:, left:right] = resample(layer, (rows, right - left), part).clip(0, 1)
