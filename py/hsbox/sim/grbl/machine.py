"""What kind of plotter is simulated: its firmware, its settings and how its axes lie on the bed."""

from dataclasses import dataclass, field
from typing import Literal

from hsbox.devices.grbl.replies import XY

Firmware = Literal["1.1", "0.9", "grblHAL", "FluidNC"]

# fmt: off
FACTORY_SETTINGS: dict[int, float] = {
    0: 10, 1: 25, 2: 0, 3: 0, 4: 0, 5: 0, 6: 0, 10: 1, 11: 0.01, 12: 0.002, 13: 0,
    20: 0, 21: 0, 22: 0, 23: 0, 24: 25, 25: 500, 26: 250, 27: 1, 30: 1000, 31: 0, 32: 0,
    100: 250, 101: 250, 102: 250, 110: 500, 111: 500, 112: 500, 120: 10, 121: 10, 122: 10, 130: 200, 131: 200, 132: 200,
}
_PLOTTER_SETTINGS: dict[int, float] = {
    24: 200, 25: 3000, 26: 25, 100: 80, 101: 80, 102: 80, 110: 6000, 111: 6000, 112: 6000, 120: 200, 121: 200, 122: 200,
}
# fmt: on


@dataclass(frozen=True)
class Machine:
    """Bed coordinates are x to the right and y down. As built by default, x = X + 200 and y = -Y once homed."""

    homing: bool = True
    idle_delay_ms: int = 255
    swap_axes: bool = False
    flip_x: bool = False
    flip_y: bool = False
    backlash_mm: XY = (0.0, 0.0)  # per machine axis
    bed_mm: XY = (200.0, 100.0)
    start_mm: XY = (10.0, 10.0)
    firmware: Firmware = "1.1"
    switches_work: bool = True
    origin_at_home: bool = False  # a build option: homing ends on 0
    settings: dict[int, float] = field(default_factory=dict)  # overrides, by number
    startup_line: str = ""

    @property
    def travel_mm(self) -> XY:
        """Per machine axis."""
        return (self.bed_mm[1], self.bed_mm[0]) if self.swap_axes else self.bed_mm

    @property
    def reboots_on_open(self) -> bool:
        return self.firmware in ("1.1", "0.9")

    def stored_settings(self) -> dict[int, float]:
        chosen = {1: self.idle_delay_ms, 20: int(self.homing), 22: int(self.homing)}
        travel = {130: self.travel_mm[0], 131: self.travel_mm[1]}
        report = {10: 3} if self.firmware == "0.9" else {}
        return {**FACTORY_SETTINGS, **_PLOTTER_SETTINGS, **chosen, **travel, **report, **self.settings}

    def to_bed(self, axes: XY) -> XY:
        """From positions along the machine's axes, each between minus its travel and 0."""
        across, along = (axes[1], axes[0]) if self.swap_axes else axes
        return -across if self.flip_x else across + self.bed_mm[0], along + self.bed_mm[1] if self.flip_y else -along

    def to_axes(self, bed: XY) -> XY:
        across = -bed[0] if self.flip_x else bed[0] - self.bed_mm[0]
        along = bed[1] - self.bed_mm[1] if self.flip_y else -bed[1]
        return (along, across) if self.swap_axes else (across, along)
