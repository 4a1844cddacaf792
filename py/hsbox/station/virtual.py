"""The virtual half of a rig: devices that share one world, and the sample that the `--sim-*` options describe."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsbox.clock import Clock, SystemClock
from hsbox.config import AxesConfig
from hsbox.devices.camera.interface import Bench, Camera
from hsbox.layers.scan.plan import Place, Raster
from hsbox.layers.scan.stage import Stage
from hsbox.sim.clock import VirtualClock
from hsbox.sim.grbl.plotter import VirtualPlotter
from hsbox.sim.nirscan.device import VirtualSpectrometer
from hsbox.sim.sample import Sample, image_sample, pages_sample, text_sample
from hsbox.sim.world import World
from hsbox.station.requests.simulation import Simulation

_MISALIGNMENT_MM = 0.2  # of pages stacked by hand
_TARGET_PAGES = 3


class VirtualDevices:
    """Tests swap `plotter` for another machine, and reach the faults of `plotter`, `spectrometer` and `world`."""

    def __init__(self, simulation: Simulation) -> None:
        self.options = simulation  # they may change between jobs, except for `speed` and `plotter_port`
        self._dry_run = simulation.plotter_port is not None
        self.clock: Clock = SystemClock() if self._dry_run else VirtualClock(simulation.speed)
        self.plotter = VirtualPlotter(self.clock)
        self.axes = AxesConfig()
        self.world = World(self.clock, self.plotter.carriage_mm, simulation.seed)
        self.spectrometer = VirtualSpectrometer(self.world, self.clock, seed=simulation.seed)
        self.holds: str | None = None  # the run whose sample is on the bed
        self._origin: Place = (0.0, 0.0)

    def load(self, stage: Stage, raster: Raster, *, ink: NDArray[Any] | None = None, visit: int = 0) -> None:
        """Lay the options' sample under this raster, or else a printed target, `ink`, under a few sheets.

        Another `visit` sees the same paper through new noise.
        """
        head = stage.place_at if self._dry_run else self.plotter.carriage_mm
        (true_x, true_y), (x, y) = head(self.clock.now()), stage.position()
        self._origin = (raster.origin_mm[0] + true_x - x, raster.origin_mm[1] + true_y - y)
        self.world = World(self.clock, head, self.options.seed)
        self.world.place(_sample(self.options, raster.size_mm, ink), self._origin)
        self.spectrometer = VirtualSpectrometer(self.world, self.clock, seed=self.options.seed + (visit << 32))
        self.holds = None

    def camera(self) -> tuple[Camera, Bench]:
        from hsbox.devices.camera.picamera import PiCamera
        from hsbox.sim.camera.bench import VirtualBench
        from hsbox.sim.camera.picamera import VirtualPicamera2

        scene = Path(self.options.scene) if self.options.scene else None
        bench = VirtualBench(scene=scene, seed=self.options.seed, shift_px=self.options.mask_shift)
        return PiCamera(VirtualPicamera2(bench, self.clock)), bench

    def truth(self, raster: Raster) -> NDArray[Any]:
        """The ink coverage of each cell."""
        return np.asarray(self.world.truth(self._origin, raster.step_mm, raster.rows, raster.columns))


def _sample(simulation: Simulation, size_mm: Place, ink: NDArray[Any] | None) -> Sample:
    if ink is not None:
        return image_sample(ink, size_mm, layers=_TARGET_PAGES, material=simulation.material, ink=simulation.ink)
    stack: dict[str, Any] = {"layers": simulation.pages, "material": simulation.material, "ink": simulation.ink}
    if simulation.image is None:
        return text_sample(simulation.text, size_mm, font=simulation.font, **stack)
    from hsbox.layers.embed.sample import read_sample

    printed = read_sample(Path(simulation.image))
    misalignment_mm = _MISALIGNMENT_MM if len(printed.pages) > 1 else 0.0
    return pages_sample(
        list(printed.pages), printed.size_mm or size_mm, misalignment_mm=misalignment_mm, seed=simulation.seed, **stack
    )
