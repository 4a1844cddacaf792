"""Cutting a frame into overlapping tiles, and fading them together into strips of finished rows."""

import itertools
import math
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from hsbox.physics.mask import Floats

# Each worker needs about 120 MB, and so does a strip of 4,000 columns: wider frames get fewer, to stay under 1 GB.
_WORKERS_UP_TO_COLUMNS = ((4, 2400), (3, 4700), (2, math.inf))
TILE = 272
OVERLAP = 16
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


def side_by_side(solve: Callable[[slice, slice], Floats], down: list[Span], across: list[Span]) -> Iterator[Floats]:
    """Solve the tiles on up to four cores, and yield them in reading order. Few are held at a time."""
    most = next(count for count, columns in _WORKERS_UP_TO_COLUMNS if across[-1].pixels.stop <= columns)
    workers = min(most, os.cpu_count() or 1)
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[Floats]] = deque()
        for rows, columns in itertools.product(down, across):
            pending.append(pool.submit(solve, rows.pixels, columns.pixels))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def blend_strips(
    tiles: Iterator[Floats],
    down: list[Span],
    across: list[Span],
    bands: int,
    progress: Callable[[int, int], None] | None = None,
) -> Iterator[tuple[int, Floats]]:
    """Yield (first row, finished rows) from top to bottom, given tiles in reading order, which are changed."""
    carried = np.zeros((0, across[-1].pixels.stop, bands), np.float32)
    for index, (rows, row_share) in enumerate(down):
        strip = np.zeros((len(row_share), *carried.shape[1:]), np.float32)
        strip[: len(carried)] = carried
        for number, (columns, column_share) in enumerate(across, index * len(across) + 1):
            tile = next(tiles)
            tile *= np.outer(row_share, column_share)[..., None]
            strip[:, columns] += tile
            if progress is not None:
                progress(number, len(down) * len(across))
        finished = len(strip) if index == len(down) - 1 else len(strip) - OVERLAP
        carried = strip[finished:].copy()
        yield rows.start, strip[:finished]
        del strip
