"""Pixels as terminal cells, two to a cell."""

import functools
import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.color import Color
from rich.segment import Segment
from rich.style import Style

# The kernel's default palette. Only the first eight can be backgrounds.
CONSOLE_COLOURS = (
    *((0, 0, 0), (170, 0, 0), (0, 170, 0), (170, 85, 0), (0, 0, 170), (170, 0, 170), (0, 170, 170), (170, 170, 170)),
    *((85, 85, 85), (255, 85, 85), (85, 255, 85), (255, 255, 85), (85, 85, 255), (255, 85, 255), (85, 255, 255)),
    (255, 255, 255),
)
_GREYS = (0, 7, 8, 15)
# How much of a cell's upper and lower half each glyph covers.
_COVER = {"█": (1, 1), "▀": (1, 0), "▄": (0, 1), "░": (0.25, 0.25), "▒": (0.5, 0.5), "▓": (0.75, 0.75)}
_GRAIN_COST = 0.1  # a shade of two very different colours looks rough even where its average is right
_KEPT_BITS = 0xF8  # few distinct colours keep the styles cached and the output short


class _Candidates(NamedTuple):
    segments: list[Segment]
    colours: NDArray[np.float32]  # (candidates, 6): the upper pixel, then the lower
    cost: NDArray[np.float32]


def to_cells(pixels: NDArray[np.uint8], console: bool) -> list[list[Segment]]:
    """One segment for each cell of (rows, columns, 3) pixels; `rows` is even."""
    pairs = np.concatenate([pixels[0::2], pixels[1::2]], axis=2)
    if console:
        candidates = _console_candidates(grey=bool((pixels == pixels[..., :1]).all()))
        distances = candidates.cost - 2 * np.einsum("rck,nk->rcn", pairs.astype(np.float32), candidates.colours)
        return [[candidates.segments[index] for index in row] for row in distances.argmin(axis=2).tolist()]
    codes = (pairs & _KEPT_BITS).astype(np.int64) @ (1 << np.arange(40, -1, -8, dtype=np.int64))
    return [[_true_colour_cell(code) for code in row] for row in codes.tolist()]


@functools.lru_cache(maxsize=16384)
def _true_colour_cell(code: int) -> Segment:
    upper, lower = code >> 24, code & 0xFFFFFF
    return Segment(" " if upper == lower else "▀", Style.from_color(_colour(upper), _colour(lower)))


@functools.cache
def _colour(code: int) -> Color:
    return Color.from_rgb(*(channel | channel >> 5 for channel in code.to_bytes(3)))


@functools.cache
def _console_candidates(grey: bool) -> _Candidates:
    """Every cell that the console can draw, with the two pixels that it looks like."""
    palette = np.array(CONSOLE_COLOURS, np.float32)
    numbers = _GREYS if grey else range(16)
    segments, colours, grain = [], [], []
    for (glyph, cover), front, back in itertools.product(_COVER.items(), numbers, numbers):
        if back >= 8 or (front == back and glyph != "█") or (glyph == "█" and back != 0):
            continue
        difference = palette[front] - palette[back]
        style = Style.from_color(Color.from_ansi(front), Color.from_ansi(back))
        segments.append(Segment(" " if front == back else glyph, style))
        colours.append(np.concatenate([palette[back] + share * difference for share in cover]))
        grain.append(2 * cover[0] * (1 - cover[0]) * difference @ difference)
    looks = np.array(colours, np.float32)
    return _Candidates(segments, looks, (looks**2).sum(axis=1) + _GRAIN_COST * np.array(grain, np.float32))
