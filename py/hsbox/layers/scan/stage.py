"""The plotter as the picture sees it: x to the right and y down, whatever the machine calls its axes."""

import os
from collections import deque

from hsbox.clock import Clock
from hsbox.config import AxesConfig, PlotterConfig
from hsbox.devices.grbl.driver import Plotter
from hsbox.devices.grbl.errors import PositionLost
from hsbox.devices.grbl.facts import Box
from hsbox.errors import InputError
from hsbox.job import Job
from hsbox.layers.scan.plan import Place

SLACK_MM = 0.02  # a step or two of the motors


class Stage:
    """Maps axes, takes up backlash and lets the head settle.

    Once homed, (0, 0) is the bed's top-left corner. A plotter with no switches counts from where it woke up.
    """

    def __init__(self, plotter: Plotter, clock: Clock) -> None:
        self.plotter = plotter
        self.settings = PlotterConfig()
        self.axes = AxesConfig()
        self.frame = ""  # names the coordinates in force; it changes whenever the position may have been lost
        self.confirmed: Box | None = None  # with no switches, the region that the user has said is free
        self.clock = clock
        self._zero = (0.0, 0.0)
        self._target: Place | None = None
        self._slack = [0.0, 0.0]
        self._moving = False
        self._arrivals: deque[tuple[float, Place]] = deque(maxlen=4)

    def still_connected(self, job: Job) -> bool:
        """Find out whether the plotter has been reset or unplugged since the last job."""
        if self.plotter.connected:
            try:
                self.plotter.position()
            except PositionLost as error:
                job.notice(error.cause)
        return self.plotter.connected

    def attend(self, job: Job, settings: PlotterConfig, axes: AxesConfig) -> None:
        """Get ready for a job: connect if need be."""
        if axes != self.axes:
            self._forget_frame()
        self.settings, self.axes = settings, axes
        self.plotter.cancel = lambda: job.stop_requested
        if not self.plotter.connected:
            job.progress("Connecting to the plotter")
            self._forget_frame()
            for warning in self.plotter.connect().warnings:
                job.notice(warning)
        if not self.can_home:
            self.plotter.confine(None)
        self._find_zero()
        self._target, self._moving = None, False
        self._arrivals.clear()
        job.raise_if_stopped()  # connecting takes seconds

    @property
    def can_home(self) -> bool:
        return self.plotter.facts.can_home

    @property
    def homed(self) -> bool:
        return self.can_home and self.plotter.bounds is not None

    @property
    def travel_mm(self) -> Place:
        x, y = self.plotter.facts.travel_mm
        return (y, x) if self.axes.swap else (x, y)

    def home(self, job: Job) -> None:
        job.progress("Homing")
        if self.can_home:  # else the driver refuses, and the position stands
            self._forget_frame()
        self.plotter.home()
        self._find_zero()

    def position(self) -> Place:
        x, y = self._from_machine(*self.plotter.position())
        return round(x - self._slack[0], 4), round(y - self._slack[1], 4)

    def place_at(self, time: float) -> Place:
        """Where the head had last come to rest at a recent time."""
        return next((place for arrived, place in reversed(self._arrivals) if arrived <= time), None) or self.position()

    def confine(self, region: Box) -> None:
        """On a plotter with no switches, let the driver refuse any move outside this region."""
        corners = [self._to_machine(region.x_min, region.y_min), self._to_machine(region.x_max, region.y_max)]
        self.plotter.confine(_around(corners, SLACK_MM + max(self.axes.backlash_x_mm, self.axes.backlash_y_mm)))

    def reach(self) -> Box | None:
        """Where the head may go, if that is known."""
        bounds = self.plotter.bounds
        if bounds is None:
            return None
        return _around([self._from_machine(bounds.x_min, bounds.y_min), self._from_machine(bounds.x_max, bounds.y_max)])

    def start_move(self, place: Place, feed: float | None = None) -> None:
        """Set off for a place; `move` to the same place then waits for the arrival."""
        self._finish()
        reach = self.reach()
        if reach is not None and not reach.contains(*place):
            raise InputError(
                f"{place[0]:g},{place[1]:g} is outside the plotter's travel ({describe_box(reach)}).",
                "Choose a place inside it.",
            )
        start = self._target or self.position()
        for axis, backlash in enumerate((self.axes.backlash_x_mm, self.axes.backlash_y_mm)):
            if abs(place[axis] - start[axis]) > SLACK_MM:
                self._slack[axis] = backlash / 2 if place[axis] > start[axis] else -backlash / 2
        aim = clamp((place[0] + self._slack[0], place[1] + self._slack[1]), reach)
        self._target = None
        self.plotter.start_move(*self._to_machine(*aim), feed or self.settings.feed_mm_per_min)
        self._target, self._moving = place, True

    def move(self, place: Place, feed: float | None = None) -> None:
        """Return once the head rests at this place."""
        if place != self._target:
            self.start_move(place, feed)
        self._finish()

    def move_seconds(self, distance_mm: float) -> float:
        across = (0.0, distance_mm) if self.axes.swap else (distance_mm, 0.0)
        return self.plotter.move_seconds(*across, self.settings.feed_mm_per_min) + self.settings.settle_s

    def distrust(self) -> None:
        """Give up the position, so that the next job has to find it again."""
        self.plotter.close()

    def _finish(self) -> None:
        if self._moving:
            arriving, self._target, self._moving = self._target, None, False
            self.plotter.finish_move()
            self._target = arriving
            self._arrivals.append((self.clock.now(), arriving or self.position()))
            self.clock.sleep(self.settings.settle_s)

    def _forget_frame(self) -> None:
        self.frame, self.confirmed, self._target = os.urandom(8).hex(), None, None
        self._slack = [0.0, 0.0]
        self._arrivals.clear()

    def _find_zero(self) -> None:
        self._zero = (0.0, 0.0)
        if self.can_home and (reach := self.reach()):
            self._zero = (reach.x_min, reach.y_min)

    def _to_machine(self, x: float, y: float) -> Place:
        return to_machine(self.axes, x + self._zero[0], y + self._zero[1])

    def _from_machine(self, x: float, y: float) -> Place:
        x, y = to_picture(self.axes, x, y)
        return x - self._zero[0], y - self._zero[1]


def to_machine(axes: AxesConfig, x: float, y: float) -> Place:
    x, y = -x if axes.flip_x else x, y if axes.flip_y else -y
    return (y, x) if axes.swap else (x, y)


def to_picture(axes: AxesConfig, x: float, y: float) -> Place:
    x, y = (y, x) if axes.swap else (x, y)
    return -x if axes.flip_x else x, y if axes.flip_y else -y


def clamp(place: Place, box: Box | None) -> Place:
    if box is None:
        return place
    return min(max(place[0], box.x_min), box.x_max), min(max(place[1], box.y_min), box.y_max)


def describe_box(box: Box) -> str:
    return f"x {box.x_min + 0:g} to {box.x_max + 0:g} mm, y {box.y_min + 0:g} to {box.y_max + 0:g} mm"


def _around(corners: list[Place], margin_mm: float = 0.0) -> Box:
    xs, ys = zip(*corners, strict=True)
    return Box(min(xs) - margin_mm, min(ys) - margin_mm, max(xs) + margin_mm, max(ys) + margin_mm)
