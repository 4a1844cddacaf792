"""What a controller's settings say about the machine: its reach, its resolution and how long a move takes."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hsbox.devices.grbl.replies import XY

MM_PER_INCH = 25.4
ALWAYS_HOLD = 255  # the value of $1 that keeps the motors powered

# Rounding in a report, and in the offset added to it, at the coarser of the two report units.
_REPORT_ROUNDING_MM = 0.003
_EDGE_SLACK_MM = 1e-6


class Box(NamedTuple):
    """A rectangle in machine coordinates, edges included."""

    x_min: float
    y_min: float
    x_max: float
    y_max: float

    def contains(self, x: float, y: float) -> bool:
        slack = _EDGE_SLACK_MM
        return self.x_min - slack <= x <= self.x_max + slack and self.y_min - slack <= y <= self.y_max + slack


def ramp_seconds(distance: float, speed: float, acceleration: float) -> float:
    """Time from rest to rest: 2 sqrt(d/a) if top speed is never reached, else d/v + v/a."""
    if distance < speed * speed / acceleration:
        return 2 * math.sqrt(distance / acceleration)
    return distance / speed + speed / acceleration


@dataclass(frozen=True)
class Facts:
    """A connected controller. FluidNC lists only some settings; Grbl's factory values stand in for the rest."""

    firmware: str
    settings: dict[int, float]

    @property
    def can_home(self) -> bool:
        """Homing is switched on, and the settings say where it ends."""
        return bool(int(self.settings.get(22, 0)) & 1) and {23, 130, 131} <= self.settings.keys()

    @property
    def holds_motors(self) -> bool:
        return self.settings.get(1, ALWAYS_HOLD) == ALWAYS_HOLD

    @cached_property
    def steps_per_mm(self) -> XY:
        return self._pair(100, 250.0)

    @cached_property
    def max_feed(self) -> XY:
        """In mm/min."""
        return self._pair(110, 500.0)

    @cached_property
    def acceleration(self) -> XY:
        """In mm/s²."""
        return self._pair(120, 10.0)

    @cached_property
    def travel_mm(self) -> XY:
        return self._pair(130, 200.0)

    @property
    def mm_per_report_unit(self) -> float:
        return MM_PER_INCH if self.settings.get(13) else 1.0

    @property
    def warnings(self) -> list[str]:
        """Settings that work but put a scan at risk, each with its fix."""
        found = []
        if not self.holds_motors:
            found.append(
                f"The plotter lets its motors go {self.settings[1]:.0f} ms after each move, so the head can slip "
                f"while it measures. Set $1={ALWAYS_HOLD}."
            )
        if self.settings.get(32):
            found.append("The plotter is set up for a laser ($32=1). Unplug the laser: it can fire as the port opens.")
        return found

    def same_place(self, a: XY, b: XY) -> bool:
        """Whether two positions are within one step of each other on both axes."""
        steps = self.steps_per_mm
        return (
            abs(a[0] - b[0]) <= 1 / steps[0] + _REPORT_ROUNDING_MM
            and abs(a[1] - b[1]) <= 1 / steps[1] + _REPORT_ROUNDING_MM
        )

    def motion_seconds(self, dx: float, dy: float, feed: float) -> float:
        """How long the controller is busy with a move. Each axis caps its own share of speed and acceleration."""
        distance = math.hypot(dx, dy)
        if distance == 0:
            return 0.0
        x, y = abs(dx) / distance, abs(dy) / distance
        top_feed = 1 / max(x / self.max_feed[0], y / self.max_feed[1])
        acceleration = 1 / max(x / self.acceleration[0], y / self.acceleration[1])
        release = 0.0 if self.holds_motors else self.settings[1] / 1000
        return ramp_seconds(distance, min(feed, top_feed) / 60, acceleration) + release

    def homing_seconds(self) -> float:
        """The longest that homing can take: the firmware gives up on an axis after 1.5 times its travel."""
        seek = 1.5 * (sum(self.travel_mm) + self.settings.get(132, 0.0)) / (self.settings.get(25) or 500.0)
        locate = 2 * 5 * self.settings.get(27, 1.0) / (self.settings.get(24) or 25.0)
        return 60 * (seek + locate) + 8 * self.settings.get(26, 250.0) / 1000

    def homed_bounds(self, homed_at: XY) -> Box:
        """The travel, given the position that homing ended on."""
        (x_min, x_max), (y_min, y_max) = (self._homed_span(axis, homed_at[axis]) for axis in (0, 1))
        return Box(x_min, y_min, x_max, y_max)

    def _homed_span(self, axis: int, homed_at: float) -> XY:
        travel, pull_off = self.travel_mm[axis], self.settings.get(27, 0.0)
        switch_is_low = bool(int(self.settings[23]) >> axis & 1)
        margin = pull_off if int(self.settings.get(21, 0)) & 1 else 0.0
        stock_home = pull_off - travel if switch_is_low else -pull_off
        if abs(homed_at - stock_home) <= 1 / self.steps_per_mm[axis] + _REPORT_ROUNDING_MM:
            return margin - travel, -margin
        # Some builds put their origin where homing ends, one pull-off away from the switch.
        reach = travel - pull_off - margin
        return (homed_at, homed_at + reach) if switch_is_low else (homed_at - reach, homed_at)

    def _pair(self, x_setting: int, factory: float) -> XY:
        return self.settings.get(x_setting) or factory, self.settings.get(x_setting + 1) or factory
