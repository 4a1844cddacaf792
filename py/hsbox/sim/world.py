"""The bed that the virtual plotter and the virtual spectrometer share: sample, lamp and room."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hsbox.clock import Clock
from hsbox.physics.detector import open_beam, stack_spectrum
from hsbox.physics.spot import cell_centres, cell_means, spot_reach_mm, spot_weights
from hsbox.physics.texture import paper_texture
from hsbox.sim.drift import Drift
from hsbox.sim.sample import Point, Sample, blank_sample

# Successive real scans differ by 0.02 to 0.1 %, which this gives over 14 s. The rest is assumed.
_LAMP_DRIFT, _LAMP_MEMORY_S = 0.005, 600.0
_COLD_LAMP_EXCESS = 0.01
_WARMING_C, _WARMING_S = 12.0, 600.0  # real detectors read up to 42 °C
_DAYLIGHT = 3e-4  # of the open beam: about what eight pages pass


class World:
    """`head(t)` is the true position of the head on the bed at a recent time, in mm, x right and y down.

    Faults: set `lamp_strength` (0 is dead), `daylight` (1 is a lit room that leaks in) or `ambient_c`.
    """

    def __init__(self, clock: Clock, head: Callable[[float], Point], seed: int = 0) -> None:
        self.head = head
        self.lamp_strength = 1.0
        self.daylight = 0.0
        self.ambient_c = 23.0
        self.lamp_lit = False
        self._clock = clock
        self._paper_rng, lamp_rng = (np.random.default_rng([seed, stream]) for stream in (1, 2))
        self._lamp_drift = Drift(_LAMP_DRIFT, _LAMP_MEMORY_S, lamp_rng)
        self._switched_at = clock.now()
        self._earlier_lamp_s = self._warmth_when_switched = 0.0
        self.place(blank_sample((1, 1), layers=0), (0, 0))

    def place(self, sample: Sample, origin_mm: Point) -> None:
        """Replace what is on the bed. `origin_mm` is where the sample's top-left corner goes."""
        self.sample = sample
        self._origin = origin_mm
        self._reach = math.ceil(spot_reach_mm() / sample.px_mm)
        self._window_mm = cell_centres(2 * self._reach, sample.px_mm, -self._reach * sample.px_mm)
        margin = 2 * self._reach  # so that the spot fits even where it has left the sample's maps
        layers = np.pad(sample.layers, margin, mode="edge")
        passes = np.pad(sample.passes, margin, constant_values=1)
        texture = paper_texture((layers.shape[0], layers.shape[1]), sample.px_mm, self._paper_rng)
        self._thicknesses = [int(count) for count in np.flatnonzero(np.bincount(layers.ravel()))]
        self._maps = np.stack([self._thickness_map(n, layers, passes, texture) for n in self._thicknesses])

    def truth(self, origin_mm: Point, step_mm: float, rows: int, cols: int) -> NDArray[np.float32]:
        """The ink coverage of each cell of a scan whose top-left corner is at `origin_mm` on the bed."""
        xs = cell_centres(cols, step_mm, origin_mm[0] - self._origin[0])
        ys = cell_centres(rows, step_mm, origin_mm[1] - self._origin[1])
        return np.clip(cell_means(self.sample.coverage, self.sample.px_mm, xs, ys, step_mm), 0, 1)

    def spectra(self, nm: NDArray[np.float64]) -> NDArray[np.float64]:
        """One row for each thickness of the sample, and one for daylight. They change only with `sample`."""
        stacks = [stack_spectrum(nm, self.sample.material, layers) for layers in self._thicknesses]
        return np.array([*stacks, _DAYLIGHT * open_beam(nm)])

    def mixture(self, time: float, position: Point) -> NDArray[np.float64]:
        """How much of each row of `spectra` reaches a head at this position."""
        cols, across = self._window(position[0] - self._origin[0], self._maps.shape[2])
        rows, down = self._window(position[1] - self._origin[1], self._maps.shape[1])
        shares = np.empty(len(self._maps) + 1)
        shares[:-1] = self._maps[:, rows, cols] @ across @ down * self.lamp_output(time)
        shares[-1] = self.daylight
        return shares

    def switch_lamp(self, lit: bool) -> None:
        if lit != self.lamp_lit:
            now = self._clock.now()
            self._earlier_lamp_s, self._warmth_when_switched = self.lamp_seconds, self._warmth(now)
            self.lamp_lit, self._switched_at = lit, now

    @property
    def lamp_seconds(self) -> float:
        """How long the lamp has been lit, all told."""
        return self._earlier_lamp_s + self.lamp_lit * (self._clock.now() - self._switched_at)

    def lamp_output(self, time: float) -> float:
        """About 1 for a lit lamp."""
        if not self.lamp_lit:
            return 0.0
        return self.lamp_strength * (1 + self._lamp_drift.at(time) + _COLD_LAMP_EXCESS * (1 - self._warmth(time)))

    def detector_c(self, time: float) -> float:
        return self.ambient_c + _WARMING_C * self._warmth(time)

    def _warmth(self, time: float) -> float:
        """From 0 (cold) to 1 (lit for a long time)."""
        kept = math.exp(min(self._switched_at - time, 0) / _WARMING_S)
        return self.lamp_lit + (self._warmth_when_switched - self.lamp_lit) * kept

    def _thickness_map(
        self, count: int, layers: NDArray[np.int16], passes: NDArray[np.float32], texture: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        unevenness = np.exp(texture * np.float32(self.sample.material.texture(count)))
        # Kept at a mean of 1, so that a stack has the absorbance that its material gives.
        return np.asarray((layers == count) * passes * (unevenness / unevenness.mean()), np.float32)

    def _window(self, position_mm: float, size: int) -> tuple[slice, NDArray[np.float32]]:
        """The pixels under the spot along one axis of the padded maps, and their weights."""
        px_mm, reach = self.sample.px_mm, self._reach
        centre = min(max(position_mm / px_mm + 2 * reach, reach), size - reach)
        nearest = round(centre)
        return slice(nearest - reach, nearest + reach), spot_weights(
            self._window_mm + (nearest - centre) * px_mm, px_mm
        )
