"""The controller's real-time half: serial buffers, the planner, holds, resets and status reports."""

import math
from collections import deque
from collections.abc import Generator

from hsbox.sim.grbl.carriage import XYZ, Carriage, Stroke
from hsbox.sim.grbl.gcode import ZERO, Modal
from hsbox.sim.grbl.machine import Machine
from hsbox.sim.grbl.wording import Wording

# The firmware runs as a coroutine that yields the time at which it next has something to do.
Steps = Generator[float, None, None]

BYTE_S = 10 / 115200
PLANNER_BLOCKS = 15
_RECEIVE_BYTES = 128
_START_DELAY_S = 0.001  # a report asked for in this gap still says Idle
_BRAKE_LAG_S = 0.04  # steps already prepared are still sent after a hold


class Aborted(Exception):
    """A reset or an alarm has cut short whatever the firmware was doing."""


class Board:
    """State that realtime bytes act on, and the waits that the main loop is built from."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.settings = machine.stored_settings()
        self.carriage = Carriage(machine)
        self.wording = Wording(machine, self.settings)
        self.modal = Modal(ZERO, {})
        self.now = 0.0
        self.sent: deque[tuple[float, bytes]] = deque()  # each line with the time that its last byte leaves
        self.received = bytearray()
        self.locked = self.deaf = self.homing = self.jogging = self.held = False
        self.report_wanted = self.reset_wanted = False
        self.alarm = 0
        self.limit_at = math.inf
        self.laser_fired = False
        self._undone: list[Stroke] = []
        self._busy_from = self._busy_until = self._suspended_until = self._line_free_at = 0.0

    def say(self, *lines: str) -> None:
        for line in lines:
            self._line_free_at = max(self._line_free_at, self.now) + (len(line) + 2) * BYTE_S
            self.sent.append((self._line_free_at, line.encode("latin-1") + b"\r\n"))

    def buffer(self, data: bytes) -> None:
        """Bytes that do not fit vanish without a word."""
        self.received += data[: _RECEIVE_BYTES - len(self.received)]

    @property
    def state(self) -> str:
        if self.homing or self.locked:
            return "Home" if self.homing else "Alarm"
        if self.held:
            return "Hold:1" if self.now < self.carriage.last.t1 else "Hold:0"
        if self._busy_from <= self.now < self._busy_until:
            return "Jog" if self.jogging else "Run"
        return "Idle"

    def moving(self, t: float) -> bool:
        return t < self.carriage.last.t1

    def laser_on(self, t: float) -> bool:
        spindle = self.modal.modes["spindle"]
        if spindle == "M5" or self.modal.power == 0:
            return False
        return not self.settings[32] or (self.modal.modes["motion"] == "G1" and (spindle == "M3" or self.moving(t)))

    def report(self) -> None:
        """Answer `?`. While homing, the answer waits for the end."""
        self.report_wanted = self.homing or self.deaf
        if not self.report_wanted:
            self.say_status()

    def say_status(self) -> None:
        stroke = self.carriage.stroke_at(self.now)
        free = (PLANNER_BLOCKS - len(self.carriage.unfinished(self.now)), _RECEIVE_BYTES - len(self.received))
        position, feed = self.on_steps(stroke.count_at(self.now)), 60 * stroke.speed_at(self.now)
        self.say(self.wording.status(self.state, position, self.modal, feed, free))

    def hold(self) -> None:
        if self.state == "Jog":
            self.cancel_jog()
        elif self.state in ("Idle", "Run"):
            self._undone = self.carriage.brake(self.now + (_BRAKE_LAG_S if self.state == "Run" else 0.0))
            self.held, self.limit_at = True, math.inf

    def resume(self) -> None:
        if self.state == "Hold:0":
            self.held, self._busy_until = False, self.now
            self._plan_again(self._undone)

    def cancel_jog(self) -> None:
        if self.state == "Jog":
            self.carriage.brake(self.now + _BRAKE_LAG_S)
            self._busy_until = self._suspended_until = self.carriage.last.t1 + self._release_s()
            self.modal.position = self.on_steps(self.carriage.last.end)

    def reset(self) -> None:
        if self.homing or self.moving(self.now):
            self.raise_alarm(6 if self.homing else 3)
        self.reset_wanted = True

    def raise_alarm(self, code: int) -> None:
        self.alarm = self.alarm or code
        self.stop_everything()

    def stop_everything(self) -> None:
        self.carriage.stop_dead(self.now)
        self.modal.modes["spindle"] = "M5"
        self.held, self._undone, self._busy_until, self.limit_at = False, [], self.now, math.inf

    def slip(self, dx: float, dy: float) -> None:
        """Shift the carriage along the machine's axes behind the firmware's back."""
        unfinished = self.carriage.unfinished(self.now)
        self.carriage.stop_dead(self.now, slip=(dx, dy))
        self._plan_again(unfinished)

    def on_steps(self, position: XYZ) -> XYZ:
        x, y, z = self.settings[100], self.settings[101], self.settings[102]
        return round(position[0] * x) / x, round(position[1] * y) / y, round(position[2] * z) / z

    def queue_move(self, target: XYZ, feed: float) -> None:
        """Plan a move. Each axis caps its share of the speed and of the acceleration."""
        start, end = self.carriage.last.end, self.on_steps(target)
        length, acceleration = math.dist(start, end), math.inf
        for axis in range(3):
            if start[axis] != end[axis]:
                stretch = length / abs(end[axis] - start[axis])
                feed = min(feed, self.settings[110 + axis] * stretch)
                acceleration = min(acceleration, self.settings[120 + axis] * stretch)
        if length:
            self._plan(end, feed / 60, acceleration)

    def wait(self, until: float = math.inf) -> Steps:
        """Sleep until then, or until a byte arrives. A hold or a jog cancel suspends the main loop altogether."""
        yield min(until, self.limit_at)
        while True:
            if self.now >= self.limit_at:
                self.raise_alarm(1)
            if self.alarm or self.reset_wanted:
                raise Aborted
            if not self.held and self.now >= self._suspended_until:
                return
            yield math.inf if self.held else self._suspended_until

    def wait_until(self, until: float) -> Steps:
        while self.now < until:
            yield from self.wait(until)

    def wait_for_rest(self) -> Steps:
        while self.now < self._busy_until:
            yield from self.wait(self._busy_until)

    def wait_for_block(self) -> Steps:
        while len(unfinished := self.carriage.unfinished(self.now)) >= PLANNER_BLOCKS:
            yield from self.wait(unfinished[0].t1)

    def stall(self, seconds: float) -> Steps:
        """A delay that no byte interrupts."""
        until = self.now + seconds
        while self.now < until:
            yield until

    def _plan_again(self, strokes: list[Stroke]) -> None:
        for stroke in strokes:
            self._plan(stroke.end, stroke.speed, stroke.acceleration)

    def _plan(self, end: XYZ, speed: float, acceleration: float) -> None:
        stroke = self.carriage.plan(self.now + _START_DELAY_S, end, speed, acceleration)
        if self.now >= self._busy_until:
            self._busy_from = stroke.t0
        self._busy_until = stroke.t1 + self._release_s()
        if self.settings[21] and not self.homing:
            self.limit_at = min(self.limit_at, self.carriage.switch_time(stroke))

    def _release_s(self) -> float:
        """The firmware blocks for this long before it lets the motors go."""
        return 0.0 if self.settings[1] == 255 else self.settings[1] / 1000
