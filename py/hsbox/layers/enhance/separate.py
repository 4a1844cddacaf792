"""Splitting a picture of two overlapping layers of writing.

The network knows writing at one size only, so each line is found, scaled into a strip, split, and scaled back.
"""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsbox.layers.enhance.geometry import (
    STRIP_COLUMN_STEP,
    STRIP_ROWS,
    UPSCALE,
    Box,
    Plane,
    ink_box,
    resample,
    strip_around,
    widened,
)
from hsbox.layers.enhance.network import Network, sigmoid
from hsbox.layers.enhance.sharpen import checked_picture, enhance

_SMALLEST_LINE = 5 * UPSCALE  # five points: lower writing cannot be told apart
_STROKES_PER_STRIP = 7  # a strip's height in stroke widths, where lines run into each other
_STRIPS_PER_BLOCK = 2  # a band of ink higher than this is taken for several lines
_WINDOW_COLUMNS, _WINDOW_OVERLAP = 384, 64  # one window holds a line of the usual scan, so none of it is paid twice
_LIKELY_TWO, _SURE_OF_TWO = 5.0, 10.0  # logits of two layers; between them, the layers must also be crisp
_CRISP = 0.8  # the mean value of their ink. A drawing forced into letters comes out greyer
# Slightly different framings err differently, so their mean is better: (columns added, right, down, zoom).
_VIEWS = (
    *((0, 0, 0, 1), (8, 0, 0, 1), (8, 2, 0.3, 0.98), (0, -2, -0.3, 1.02)),
    *((8, -2, 0.3, 1.01), (0, 2, -0.3, 0.99), (8, 1, -0.5, 1), (0, -1, 0.5, 1)),
)
_STRIP_PIXELS_PER_POINT = 14  # what all views together may cost: under 1 GFLOP for the usual scan
_USUAL_POINTS = 18 * 78  # a smaller picture may cost as much as this one
_ENHANCER_SAY = 0.25  # its share in judging where there is any ink at all


class _Line(NamedTuple):
    """The rows of the result that hold a line, and the area and shape of the strip that shows it to the network."""

    rows: slice
    area: Box
    shape: tuple[int, int]

    def view(self, added: int, right: float, down: float, zoom: float) -> "_Line":
        """The same line with more margin, moved by some of the strip's pixels, and enlarged."""
        shape, pixel = (self.shape[0], self.shape[1] + added), self.area.height / self.shape[0] / zoom
        left = (self.area.left + self.area.right) / 2 + (right - shape[1] / 2) * pixel
        top = (self.area.top + self.area.bottom) / 2 + (down - shape[0] / 2) * pixel
        return _Line(self.rows, Box(left, top, left + shape[1] * pixel, top + shape[0] * pixel), shape)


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
    lines = list(_lines(ink > 0.5))
    budget = _STRIP_PIXELS_PER_POINT * max(picture.size, _USUAL_POINTS)
    affordable = budget // (1 + sum(math.prod(line.shape) for line in lines))
    for line in lines:
        split = _split_line(network, picture, [line.view(*view) for view in _VIEWS[: max(1, affordable)]])
        if split is not None:
            either = split.max(0)
            agreed = either + _ENHANCER_SAY * (ink[line.rows] - either)
            layers[:, line.rows] = split * np.minimum(agreed / (either + 5e-4), 2)
    return layers.clip(0, 1, out=layers)


def _lines(inked: NDArray[np.bool_]) -> Iterator[_Line]:
    """One for each run of rows that holds ink and could be writing."""
    for top, bottom in _row_runs(inked):
        if bottom - top >= _SMALLEST_LINE and not _is_blot(inked[top:bottom]):
            area, scale = _frame(inked[top:bottom])
            rows = slice(max(0, top - 1), min(bottom + 1, len(inked)))
            shape = round(area.height * scale), round(area.width * scale)
            yield _Line(rows, area._replace(top=area.top + top, bottom=area.bottom + top), shape)


def _row_runs(inked: NDArray[np.bool_]) -> list[list[int]]:
    """The start and end of each run of rows that holds ink."""
    edges = np.flatnonzero(np.diff(inked.any(1), prepend=False, append=False))
    return [[int(start), int(end)] for start, end in edges.reshape(-1, 2)]


def _is_blot(inked: NDArray[np.bool_]) -> bool:
    """Whether most of the ink is one solid shape, in which the network would see an O over an I."""
    shape = max((inked[:, left:right] for left, right in _row_runs(inked.T)), key=np.count_nonzero)
    box = ink_box(shape)
    # With no hole or notch, an outline is as long as its box's.
    return 2 * int(shape.sum()) > int(inked.sum()) and _outline(shape) < 1.1 * 2 * (box.width + box.height)


def _outline(inked: NDArray[np.bool_]) -> int:
    return sum(int(np.diff(inked, axis=axis, prepend=False, append=False).sum()) for axis in (0, 1))


def _frame(inked: NDArray[np.bool_]) -> tuple[Box, float]:
    """The area to show the network for a band of ink, and the factor by which to scale it."""
    ink = ink_box(inked)
    strip_height = max(_STROKES_PER_STRIP * 2 * int(inked.sum()) / _outline(inked), 3 * _SMALLEST_LINE)
    if ink.height < _STRIPS_PER_BLOCK * strip_height:
        area = strip_around(inked)
        return area, STRIP_ROWS / area.height
    return widened(ink, STRIP_ROWS / strip_height), STRIP_ROWS / strip_height


def _split_line(network: Network, picture: Plane, views: list[_Line]) -> Plane | None:
    """Both layers in the line's rows of the result, averaged over its views. None if there is only one."""
    strips = (resample(picture, view.shape, view.area.scaled(1 / UPSCALE, 1 / UPSCALE)) for view in views)
    splits, votes = zip(*(_split_strip(network, strip) for strip in strips), strict=True)
    if (vote := np.mean(votes)) < _LIKELY_TWO:
        return None
    total = np.zeros((2, views[0].rows.stop - views[0].rows.start, picture.shape[1] * UPSCALE), np.float32)
    for view, split in zip(views, splits, strict=True):
        left, right = max(0, math.floor(view.area.left)), min(total.shape[2], math.ceil(view.area.right))
        _add(total[..., left:right], _scaled_back(split, view, left, right))
    total /= len(views)
    if vote < _SURE_OF_TWO and np.vdot(total, total) < _CRISP * total.sum():
        return None
    return total if total[0].sum() >= total[1].sum() else total[::-1]


def _split_strip(network: Network, strip: Plane) -> tuple[Plane, float]:
    """Both layers of a picture at the network's scale, blended from windows, and the logit of there being two."""
    rows, columns = strip.shape
    across = max(1, math.ceil((columns - _WINDOW_OVERLAP) / (_WINDOW_COLUMNS - _WINDOW_OVERLAP)))
    width = STRIP_COLUMN_STEP * math.ceil((columns + (across - 1) * _WINDOW_OVERLAP) / across / STRIP_COLUMN_STEP)
    tops = np.linspace(0, rows - STRIP_ROWS, math.ceil(2 * rows / STRIP_ROWS) - 1, dtype=int)
    taper = np.outer(np.hanning(STRIP_ROWS + 2)[1:-1], np.hanning(width + 2)[1:-1]).astype(np.float32)
    total, weight, votes = np.zeros((2, rows, columns), np.float32), np.zeros_like(strip), []
    for top, left in itertools.product(tops, np.linspace(0, columns - width, across, dtype=int)):
        window = np.s_[..., top : top + STRIP_ROWS, left : left + width]
        logits, two = network(strip[window][None])
        _add(total[window], taper * sigmoid(logits))
        weight[window] += taper
        votes.append(two)
    return total / weight, float(np.mean(votes))


def _add(total: Plane, layers: Plane) -> None:
    """The network picks an order of layers afresh each time; add them in the one that agrees with `total`."""
    total += layers if np.vdot(layers[0] - layers[1], total[0] - total[1]) >= 0 else layers[::-1]


def _scaled_back(split: Plane, line: _Line, left: int, right: int) -> Plane:
    """The strip's layers in the line's rows of the result, between two columns."""
    area, rows = line.area, line.rows
    part = Box(left - area.left, rows.start - area.top, right - area.left, rows.stop - area.top)
    part = part.scaled(line.shape[1] / area.width, line.shape[0] / area.height)
    return np.stack([resample(layer, (rows.stop - rows.start, right - left), part).clip(0, 1) for layer in split])
