"""Proving, before a scan resumes, that head and sample are where they were, by measuring old points again."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsbox.layers.scan.head import Head
from hsbox.layers.scan.plan import Raster

Position = Literal["same", "different", "unclear"]

_PATCH_POINTS = 48
_SHIFT_MM = 1.5  # the error to rule out: a little under the spot's width
_SIGMAS = 3.5
_LAMP_DRIFT = 0.05
_MOST_DIMMING = 2.0  # more than another lamp would explain


class Match(NamedTuple):
    position: Position
    dimming: float = 1.0  # the old light over the new; exactly 1 unless they clearly differ


def match_position(head: Head, raster: Raster, levels: NDArray[np.float64], patches: int) -> Match:
    """Measure up to `patches` of the busiest patches of `levels` again.

    "same" needs the new readings to fit the old picture clearly better in place than shifted to any side.
    """
    shift = raster.cells_across(_SHIFT_MM)
    padded = np.pad(levels, shift, constant_values=np.nan)
    moves = ((0, 0), (0, shift), (0, -shift), (shift, 0), (-shift, 0))
    views = np.array([np.roll(padded, move, (0, 1))[shift:-shift, shift:-shift].ravel() for move in moves])
    cells: list[int] = []
    now: list[float] = []
    match = Match("unclear")
    for done, patch in zip(range(patches), _busy_patches(levels, shift), strict=False):
        head.job.progress("Checking the position", done, patches)
        cells += patch
        now += head.levels([raster.place(cell) for cell in patch])[:, 0].tolist()
        match = _judge(np.array(now), views[:, cells], head.acquisition.noise)
        if match.position != "unclear":
            break
    return match


def _judge(now: NDArray[np.float64], views: NDArray[np.float64], noise: float) -> Match:
    """`views` holds the old picture at the same cells: in place, then shifted each way."""
    usable = np.isfinite(now)
    now, views = now[usable], views[:, usable]
    if len(now) == 0:
        return Match("unclear")
    old, new, dimming = float(views[0].mean()), float(now.mean()), 1.0
    if abs(new - old) > _LAMP_DRIFT * abs(old) + 1.5 * _SIGMAS * noise * math.sqrt(2 / len(now)):
        if not old / _MOST_DIMMING < new < old * _MOST_DIMMING:
            return Match("different")
        dimming = old / new
    return Match(_position(now * dimming, views, noise * max(dimming, 1.0)), dimming)


def _position(now: NDArray[np.float64], views: NDArray[np.float64], noise: float) -> Position:
    if len(now) < _PATCH_POINTS // 2 or now.std() == 0 or views[0].std() == 0:
        return "unclear"
    misfit = (now - now.mean() - (views - views[0].mean())) ** 2
    advantages = [_t_statistic(shifted - misfit[0]) for shifted in misfit[1:]]
    likeness = math.atanh(0.999 * np.corrcoef(now, views[0])[0, 1])
    margin = _SIGMAS / math.sqrt(len(now))
    # What the contrast promises. The old readings were no noisier than one new reading.
    contrast = max(views[0].var() - 1.5 * noise**2, 0.0)
    promised = math.atanh(0.9 * contrast / math.sqrt(views[0].var() * (contrast + 1.5 * noise**2)))
    if min(advantages) < -_SIGMAS or likeness < promised - margin:
        return "different"
    return "same" if min(advantages) > _SIGMAS - 1 and likeness > margin else "unclear"


def _t_statistic(differences: NDArray[np.float64]) -> float:
    differences = differences[np.isfinite(differences)]
    if len(differences) < 8 or differences.std() == 0:
        return 0.0
    return float(differences.mean() / differences.std(ddof=1) * math.sqrt(len(differences)))


def _busy_patches(levels: NDArray[np.float64], stride: int) -> Iterator[list[int]]:
    """Measured cells, a patch at a time, starting with the patch that changes most in both directions."""
    thin = max(1, stride // 2)  # a fine scan's neighbours see the same spot
    numbers = np.arange(levels.size).reshape(levels.shape)[::thin, ::thin]
    levels = levels[::thin, ::thin]
    height = int(np.clip(np.isfinite(levels).any(axis=1).sum(), 1, 6))
    width = _PATCH_POINTS // height
    patches = []
    for top in range(0, levels.shape[0], height):
        for left in range(0, levels.shape[1], width):
            window = np.s_[top : top + height, left : left + width]
            across, down = (np.nansum(np.diff(levels[window], axis=axis) ** 2) for axis in (1, 0))
            cells = numbers[window].copy()
            cells[1::2] = cells[1::2, ::-1]
            cells = cells[np.isin(cells, numbers[window][np.isfinite(levels[window])])]
            if len(cells):
                patches.append((across * down, cells.tolist()))
    for _, patch in sorted(patches, reverse=True):
        yield patch
