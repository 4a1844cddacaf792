"""Motion in time: the step count that the firmware believes, and where the carriage really is.

Each move runs from rest to rest. The firmware would blend queued moves, but our driver never queues two.
"""

import math
from collections import deque
from dataclasses import dataclass, replace

from hsbox.devices.grbl.facts import ramp_seconds
from hsbox.devices.grbl.replies import XY
from hsbox.sim.grbl.machine import Machine

XYZ = tuple[float, float, float]

OVERTRAVEL_MM = 2.0  # from each end of the travel, where the switches are, to the frame
_REMEMBERED_MOVES = 64


@dataclass(slots=True)
class Stroke:
    """One straight move. `start` and `end` are step counts in mm; `motors` and `head` are true positions at `t0`."""

    t0: float
    t1: float
    start: XYZ
    end: XYZ
    speed: float
    acceleration: float
    motors: XY
    head: XY

    def peak_speed(self) -> float:
        return min(self.speed, math.sqrt(math.dist(self.start, self.end) * self.acceleration))

    def speed_at(self, t: float) -> float:
        return max(min(self.speed, self.acceleration * min(t - self.t0, self.t1 - t)), 0.0)

    def count_at(self, t: float) -> XYZ:
        if t >= self.t1:
            return self.end
        if t <= self.t0 or self.start == self.end:
            return self.start
        length, peak, a = math.dist(self.start, self.end), self.peak_speed(), self.acceleration
        elapsed, left = t - self.t0, self.t1 - t
        if elapsed < peak / a:
            covered = a * elapsed**2 / 2
        elif left < peak / a:
            covered = length - a * left**2 / 2
        else:
            covered = peak * (elapsed - peak / a / 2)
        return self.along(covered / length)

    def along(self, share: float) -> XYZ:
        x, y, z = (a + (b - a) * share for a, b in zip(self.start, self.end, strict=True))
        return x, y, z


class Carriage:
    """The moves made and planned. The motors stall at the frame, and the head follows them with some play."""

    def __init__(self, machine: Machine) -> None:
        self._travel = machine.travel_mm
        self._play = (machine.backlash_mm[0] / 2, machine.backlash_mm[1] / 2)
        place, zero = machine.to_axes(machine.start_mm), (0.0, 0.0, 0.0)
        self._strokes = deque([Stroke(0.0, 0.0, zero, zero, 1.0, 1.0, place, place)], maxlen=_REMEMBERED_MOVES)
        self._first_crash = math.inf

    @property
    def last(self) -> Stroke:
        return self._strokes[-1]

    def stroke_at(self, t: float) -> Stroke:
        for stroke in reversed(self._strokes):
            if stroke.t0 <= t:
                return stroke
        return self._strokes[0]

    def unfinished(self, t: float) -> list[Stroke]:
        return [stroke for stroke in self._strokes if stroke.t1 > t] if self.last.t1 > t else []

    def count_at(self, t: float) -> XYZ:
        return self.stroke_at(t).count_at(t)

    def true_at(self, t: float) -> tuple[XY, XY]:
        """Motors and head along the machine's axes."""
        stroke = self.stroke_at(t)
        count, motors, head = stroke.count_at(t), [], []
        for axis in (0, 1):
            free = stroke.motors[axis] + count[axis] - stroke.start[axis]
            motor = min(max(free, -self._travel[axis] - OVERTRAVEL_MM), OVERTRAVEL_MM)
            if motor != free:
                self._first_crash = min(self._first_crash, t)
            motors.append(motor)
            head.append(min(max(stroke.head[axis], motor - self._play[axis]), motor + self._play[axis]))
        return (motors[0], motors[1]), (head[0], head[1])

    def crashed_by(self, t: float) -> bool:
        self.true_at(t)
        return self._first_crash <= t

    def plan(self, t: float, end: XYZ, speed: float, acceleration: float) -> Stroke:
        """Queue a move to start at `t`, or when the one before it ends."""
        t0, start = max(t, self.last.t1), self.last.end
        t1 = t0 + ramp_seconds(math.dist(start, end), speed, acceleration)
        self._strokes.append(Stroke(t0, t1, start, end, speed, acceleration, *self.true_at(t0)))
        return self.last

    def switch_time(self, stroke: Stroke) -> float:
        """When a move runs onto a limit switch; infinity if it does not."""

        def on_switch(t: float) -> bool:
            count = stroke.count_at(t)
            return any(not -self._travel[i] < stroke.motors[i] + count[i] - stroke.start[i] < 0 for i in (0, 1))

        if on_switch(stroke.t0) or not on_switch(stroke.t1):
            return math.inf
        early, late = stroke.t0, stroke.t1
        while late - early > 1e-5:
            middle = (early + late) / 2
            early, late = (early, middle) if on_switch(middle) else (middle, late)
        return late

    def brake(self, t: float) -> list[Stroke]:
        """Start slowing down at `t`. Returns the moves left undone."""
        undone = self._drop_after(t)
        stroke = self.last
        if t < stroke.t1 - stroke.peak_speed() / stroke.acceleration:
            undone.insert(0, replace(stroke))
            speed = stroke.speed_at(t)
            length = math.dist(stroke.start, stroke.count_at(t)) + speed**2 / stroke.acceleration / 2
            stroke.end = stroke.along(length / math.dist(stroke.start, stroke.end))
            stroke.t1 = t + speed / stroke.acceleration
        return undone

    def stop_dead(self, t: float, count: XYZ | None = None, slip: XY = (0.0, 0.0)) -> None:
        """Stand still from `t` on. The count can be rewritten, and the carriage can slip without it changing."""
        self._drop_after(t)
        count = count or self.count_at(t)
        motors, head = ((x + slip[0], y + slip[1]) for x, y in self.true_at(t))
        self._strokes.append(Stroke(t, t, count, count, 1.0, 1.0, motors, head))

    def _drop_after(self, t: float) -> list[Stroke]:
        dropped: list[Stroke] = []
        while self.last.t0 > t:
            dropped.insert(0, self._strokes.pop())
        return dropped
