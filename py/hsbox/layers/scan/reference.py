"""Revisiting reference spots, so that a dead lamp, daylight or lost steps stop a long scan instead of ruining it."""

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import DeviceError, HsboxError, SafetyError
from hsbox.layers.scan.head import Head
from hsbox.layers.scan.plan import Raster
from hsbox.layers.scan.stage import clamp

_SPOTS = 8
_BASELINE_ROUNDS = 2
_SECOND_LOOK_ROUNDS = 4
_EDGE_MM = 2.0  # spots this far apart can sit on either side of a stroke's edge
_GOOD_CONTRAST = 0.4  # of the bare sample's brightness
_REPEATABILITY = 0.03  # of the same: what a healthy plotter's scatter does to a reading on an edge
_LAMP_DRIFT = 0.15
# Chi-squared over the spots. Noise alone passes the first once in 50 checks, and the second once in 10^9.
_SUSPICIOUS, _CHANGED = 18.0, 60.0
_STRAY_SHARE, _STRAY_SIGMAS = 0.25, 6.0


def check_stray_light(head: Head) -> None:
    """Refuse to go on if much of the light arrives with the lamp off."""
    stray = head.level_in_the_dark()
    if stray > max(_STRAY_SHARE * head.acquisition.level, _STRAY_SIGMAS * head.acquisition.noise):
        raise SafetyError(
            "Light reaches the detector with the lamp off.",
            "Close the enclosure: daylight and bulbs shine in the infrared.",
        )


class Reference:
    """Spots with a known brightness. They start scattered, and move to the edges of strokes as those appear."""

    def __init__(self, head: Head, raster: Raster) -> None:
        self._head = head
        self._raster = raster
        self._on_edges = False
        self._adopt(raster.spread(_SPOTS))

    def fault(self) -> HsboxError | None:
        """Measure the spots again. If they have changed, say why."""
        noise = self._head.acquisition.noise
        if self._surprise(self._visit(1), noise) < _SUSPICIOUS:
            return None
        levels = self._visit(_SECOND_LOOK_ROUNDS)
        scatter = np.nan_to_num(levels.var(axis=1, ddof=1)).mean() ** 0.5
        if self._surprise(levels, max(noise, scatter)) < _CHANGED:
            return None
        try:
            check_stray_light(self._head)
        except SafetyError as error:
            return error
        if np.nanmax(np.nan_to_num(levels, nan=np.inf).mean(axis=1)) < 0.5 * np.nanmean(self._baseline):
            return DeviceError("The reference spots have gone dim.", "Check the lamp, its cable and its alignment.")
        return SafetyError(
            "The reference spots have changed: the plotter has lost steps, or the sample has moved.",
            "Check belts, motor power and the sample's clamps, and put the sample back if it moved.",
        )

    def improve(self, levels: NDArray[np.float64]) -> None:
        """Move to the sharpest edges in the picture so far, where a small slip changes the most."""
        if not self._on_edges and (cells := _edge_cells(levels, self._raster.cells_across(_EDGE_MM))):
            self._adopt(cells)
            contrast = np.abs(np.diff(self._baseline.reshape(-1, 2))).min()
            self._on_edges = bool(contrast > _GOOD_CONTRAST * self._head.acquisition.level)

    def _adopt(self, cells: list[int]) -> None:
        self._places = [self._raster.place(cell) for cell in cells]
        # Measured afresh: the picture's own values were picked for being extreme, noise included.
        self._baseline = self._visit(_BASELINE_ROUNDS).mean(axis=1)

    def _visit(self, rounds: int) -> NDArray[np.float64]:
        # Coming from the corner each time, the head meets every spot with the same backlash.
        self._head.stage.move(clamp(self._raster.origin_mm, self._head.stage.reach()))
        return self._head.levels(self._places, rounds)

    def _surprise(self, levels: NDArray[np.float64], noise: float) -> float:
        """Chi-squared of new readings against the baseline, after allowing for the lamp's drift."""
        usable = np.isfinite(self._baseline)
        clipped = np.isnan(levels[usable]).all(axis=1)
        if clipped.sum() > 1:  # spots that were fine and now saturate
            return np.inf
        before, now = self._baseline[usable][~clipped], np.nanmean(levels[usable][~clipped], axis=1)
        if not before.any():
            return 0.0
        drift = np.clip(before @ now / (before @ before), 1 - _LAMP_DRIFT, 1 + _LAMP_DRIFT)
        brightness = max(self._head.acquisition.level, np.abs(before).max())
        variance = noise**2 * (1 / _BASELINE_ROUNDS + 1 / levels.shape[1]) + (_REPEATABILITY * brightness) ** 2
        return float(np.sum((now - drift * before) ** 2) / variance)


def _edge_cells(levels: NDArray[np.float64], gap: int) -> list[int]:
    """Pairs of cells `gap` apart that differ most: brightening and darkening, across and down."""
    numbers = np.arange(levels.size).reshape(levels.shape)
    cells: list[int] = []
    for values, names in ((levels, numbers), (levels.T, numbers.T)):
        steps = values[:, gap:] - values[:, :-gap]
        if len(steps) > 1:  # a real edge goes on in the next line; noise does not
            steps[:-1] = (steps[:-1] + steps[1:]) / 2
            steps[-1] = np.nan
        if np.isfinite(steps).any():
            for at in (np.nanargmax(steps), np.nanargmin(steps)):
                line, start = np.unravel_index(at, steps.shape)
                cells += [int(names[line, start]), int(names[line, start + gap])]
    return cells
