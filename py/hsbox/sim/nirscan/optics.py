"""From the light at the head to raw ADC samples, for whatever config is in force."""

import numpy as np
from numpy.typing import NDArray

from hsbox.formats.nirscan import patterns
from hsbox.formats.nirscan.config import EXPOSURES_US, ScanConfig
from hsbox.formats.nirscan.patterns import FRAME_S, MIRROR_COLUMNS, PATTERNS_PER_BLACK, Layout
from hsbox.physics.detector import FULL_SCALE, MAX_GAIN, POINT_COLUMNS, sample_noise
from hsbox.sim.drift import Drift
from hsbox.sim.sample import Sample
from hsbox.sim.world import World

WAVELENGTH_COEFFICIENTS = (1768.0, -0.935, -0.000236)  # made up, within the range of real units
BLACK_FIRST, BLACK_PERIOD = PATTERNS_PER_BLACK, PATTERNS_PER_BLACK + 1

# Sized from the black samples of real scans, at the highest gain; docs/simulator.md says how.
STRAY_SHARE = 0.0025  # of the light on all the mirrors
DARK_DRIFT, DARK_MEMORY_S = 270.0, 120.0
_DARK_PER_C = 70.0
_DARK_AT_25_C = 500.0

_PLACES_WHILE_MOVING = 8


class Patterns:
    """A config as the mirrors show it, one entry for each raw sample. Raises `BlobError` if it is impossible."""

    def __init__(self, config: ScanConfig) -> None:
        layout = patterns.layout_of(config.sections, WAVELENGTH_COEFFICIENTS)
        self.config = config
        self.count = layout.pattern_count
        self.frames = patterns.frame_count(config, layout)
        self.seconds = patterns.measuring_seconds(self.frames, config.repeats)
        self.length = self.count + self.count // PATTERNS_PER_BLACK
        shown = ~patterns.black_samples(self.length, BLACK_FIRST, BLACK_PERIOD)
        self.lit = np.zeros((self.length, MIRROR_COLUMNS))
        self.lit[shown] = _lit_columns(config, layout)
        # Black samples are taken to stay short beside long exposures; the one real such scan agrees.
        codes = np.zeros(self.length, int)
        codes[shown] = np.array([s.exposure for s in config.sections])[layout.pattern_sections]
        self.exposure_us = np.array(EXPOSURES_US)[codes]
        durations = shown * np.array(patterns.EXPOSURE_SLOTS)[codes] * FRAME_S / patterns.SLOTS_PER_FRAME
        starts = np.arange(config.repeats)[:, None] * self.seconds / config.repeats
        self.times = starts + np.cumsum(durations) - durations / 2  # (repeats, length), from the first pattern
        self.root_gaps = np.sqrt(np.diff(self.times.ravel(), prepend=0))


class Detector:
    def __init__(self, world: World, seed: int) -> None:
        self._world = world
        self._rng = np.random.default_rng([seed, 3])
        self._dark = Drift(DARK_DRIFT, DARK_MEMORY_S, self._rng)
        self._prepared: tuple[Patterns, Sample, int] | None = None
        self._response = self._noise = np.empty(0)

    def measure(self, shown: Patterns, start: float, gain: int) -> tuple[NDArray[np.int32], bool]:
        """The samples of a scan whose first pattern came at `start`, and whether any clipped."""
        self._prepare(shown, gain)
        counts = (self._dark_level(shown, start) + self._light(shown, start)) * (gain / MAX_GAIN)
        counts += self._noise * self._rng.standard_normal(counts.shape)
        clipped = bool(counts.max() >= FULL_SCALE)
        return (np.minimum(counts, FULL_SCALE).sum(axis=0) / len(counts)).astype(np.int32), clipped

    def _prepare(self, shown: Patterns, gain: int) -> None:
        if self._prepared != (shown, self._world.sample, gain):
            self._prepared = (shown, self._world.sample, gain)
            nm = patterns.column_nm(np.arange(MIRROR_COLUMNS, dtype=np.float64), WAVELENGTH_COEFFICIENTS)
            self._response = self._world.spectra(nm) / POINT_COLUMNS @ (shown.lit + STRAY_SHARE).T
            self._noise = sample_noise(shown.exposure_us, gain=gain)

    def _dark_level(self, shown: Patterns, start: float) -> NDArray[np.float64]:
        level = _DARK_AT_25_C + _DARK_PER_C * (self._world.detector_c(start) - 25) + self._dark.at(start)
        steps = self._dark.per_root_second * shown.root_gaps * self._rng.standard_normal(len(shown.root_gaps))
        walk = steps.cumsum()
        self._dark.advance(start + shown.times[-1, -1], walk[-1])
        return np.asarray(level + walk).reshape(shown.times.shape)

    def _light(self, shown: Patterns, start: float) -> NDArray[np.float64]:
        """A head that moves during a scan smears it."""
        world, duration = self._world, shown.times[-1, -1]
        position = world.head(start)
        if position == world.head(start + duration):
            return world.mixture(start, position) @ self._response
        moments = start + (np.arange(_PLACES_WHILE_MOVING) + 0.5) * duration / _PLACES_WHILE_MOVING
        seen = np.array([world.mixture(start, world.head(moment)) for moment in moments]) @ self._response
        nearest = np.minimum(shown.times * _PLACES_WHILE_MOVING / duration, _PLACES_WHILE_MOVING - 1).astype(int)
        return np.asarray(seen[nearest, np.arange(shown.length)])


def _lit_columns(config: ScanConfig, layout: Layout) -> NDArray[np.bool_]:
    widths = np.array([s.width_px for s in config.sections])[layout.point_sections, None]
    offsets = np.arange(MIRROR_COLUMNS) - (layout.columns[:, None] - widths // 2)
    points = (offsets >= 0) & (offsets < widths)
    rows = [
        points[block.points] if block.lit is None else block.lit.astype(np.float32) @ points[block.points] > 0
        for block in layout.blocks
    ]
    return np.concatenate(rows)
