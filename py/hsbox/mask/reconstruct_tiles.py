"""Cutting a frame into overlapping tiles, and fading them together into strips of finished rows."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hsbox.physics.mask import Floats

TILE = 288
OVERLAP = 32
ALIGNMENT = 16  # tiles start on multiples of this, so that all share one Bayer phase and one pooling grid


class Span(NamedTuple):
    """A tile's extent along one axis, and its share of each pixel there. The shares of all spans sum to 1."""

    pixels: slice
    share: Floats


def spans(length: int, tile: int = TILE) -> list[Span]:
    """The fewest spans of nearly equal size, up to `tile`, that cover `length` and overlap by `OVERLAP`."""
    steps = max(1, math.ceil((length - OVERLAP) / ALIGNMENT))
    count = math.ceil(steps / ((tile - OVERLAP) // ALIGNMENT))
    starts = [index * steps // count * ALIGNMENT for index in range(count + 1)]
    rise = np.sin(np.pi / 2 * (np.arange(OVERLAP, dtype=np.float32) + 0.5) / OVERLAP) ** 2
    result = []
    for index in range(count):
        start, stop = starts[index], min(length, starts[index + 1] + OVERLAP)
        share = np.ones(stop - start, np.float32)
        if index > 0:
            share[:OVERLAP] *= rise
        if index < count - 1:
            share[-OVERLAP:] *= rise[::-1]
        result.append(Span(slice(start, stop), share))
    return result


def blend_strips(
    down: list[Span], across: list[Span], bands: int, solve: Callable[[slice, slice], Floats]
) -> Iterator[tuple[int, Floats]]:
    """Yield (first row, finished rows) from top to bottom. `solve(rows, columns)` gives a tile that may be changed."""
    carried = np.zeros((0, across[-1].pixels.stop, bands), np.float32)
    for index, (rows, row_share) in enumerate(down):
        strip = np.zeros((len(row_share), *carried.shape[1:]), np.float32)
        strip[: len(carried)] = carried
        for columns, column_share in across:
            tile = solve(rows, columns)
            tile *= np.outer(row_share, column_share)[..., None]
            strip[:, columns] += tile
        finished = len(strip) if index == len(down) - 1 else len(strip) - OVERLAP
        carried = strip[finished:].copy()
        yield rows.start, strip[:finished]
        del strip
