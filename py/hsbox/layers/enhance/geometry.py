"""Boxes, resampling, and the strip in which the separator sees a line of writing."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Plane = NDArray[np.float32]

UPSCALE = 4
STRIP_ROWS = 32
STRIP_COLUMN_STEP = 8
_BODY_ROWS = 23
_HEADROOM = 2
_BODY_SHARE = 0.3  # of the fullest row's ink; rows with less hold only tails


class Box(NamedTuple):
    """A rectangle in pixels, measured from a picture's top-left corner. It may be fractional or reach outside."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def scaled(self, across: float, down: float) -> "Box":
        """The same area in a picture that is `across` times as wide and `down` times as high."""
        return Box(self.left * across, self.top * down, self.right * across, self.bottom * down)


def resample(
    plane: Plane, shape: tuple[int, int], box: Box | None = None, kernel: Image.Resampling = Image.Resampling.BICUBIC
) -> Plane:
    """The part of `plane` inside `box` (all of it by default) at a new size. Outside the plane there is no ink."""
    size = shape[1], shape[0]
    if box is None:
        return np.array(Image.fromarray(plane).resize(size, kernel))
    left, top = math.floor(box.left), math.floor(box.top)
    part = Image.fromarray(plane).crop((left, top, math.ceil(box.right), math.ceil(box.bottom)))
    return np.array(part.resize(size, kernel, (box.left - left, box.top - top, box.right - left, box.bottom - top)))


def stretch(picture: NDArray[np.floating[Any]]) -> Plane:
    """Scale a picture to fill 0 to 1, as both networks expect it. A flat one becomes all 0."""
    low, span = picture.min(), np.ptp(picture)
    return np.asarray((picture - low) / (span or 1), np.float32)


def ink_box(inked: NDArray[np.bool_]) -> Box:
    """The smallest box around the true pixels, of which there must be some."""
    rows, columns = np.flatnonzero(inked.any(1)), np.flatnonzero(inked.any(0))
    return Box(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)


def strip_around(inked: NDArray[np.bool_]) -> Box:
    """The area, of the strip's proportions, in which the separator must see this line of ink.

    The line is centred. Its capitals always fall on the same rows, unless its tails need more room.
    """
    ink, profile = ink_box(inked), inked.sum(1)
    body = ink_box(profile[:, None] > _BODY_SHARE * profile.max())
    scale = min(_BODY_ROWS / body.height, (STRIP_ROWS - 1) / ink.height)
    top = max(min(body.top - _HEADROOM / scale, ink.top - 0.5 / scale), ink.bottom - (STRIP_ROWS - 0.5) / scale)
    return widened(ink, scale)._replace(top=top, bottom=top + STRIP_ROWS / scale)


def widened(ink: Box, scale: float) -> Box:
    """`ink` with equal margins left and right, such that at `scale` its width suits the separator."""
    columns = STRIP_COLUMN_STEP * math.ceil((ink.width * scale + 2 * _HEADROOM) / STRIP_COLUMN_STEP)
    margin = (columns / scale - ink.width) / 2
    return ink._replace(left=ink.left - margin, right=ink.right + margin)


def strip_shape(area: Box) -> tuple[int, int]:
    """The rows and columns of the strip for an area from `strip_around`."""
    return STRIP_ROWS, round(area.width / area.height * STRIP_ROWS)
