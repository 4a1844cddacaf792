"""The plotter: confirmed moves in machine coordinates."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from hsbox.clock import Clock
from hsbox.devices.grbl import commands, handshake
from hsbox.devices.grbl.channel import POLL_PERIOD_S, REPLY_TIMEOUT_S, Channel
from hsbox.devices.grbl.commands import Realtime
from hsbox.devices.grbl.errors import MoveCancelled, MoveFailed, OutOfTravel, PlotterError, PositionLost
from hsbox.devices.grbl.explain import rejection_error
from hsbox.devices.grbl.facts import Box, Facts
from hsbox.devices.grbl.link import Link
from hsbox.devices.grbl.replies import XY, Ok, Rejected, Status, Unknown
from hsbox.errors import InputError

_MOVE_ATTEMPTS = 3
_TRAFFIC_KEPT = 2000
_CANCEL_PERIOD_S = 0.1
_SPARE_FEED = 60.0
_PATH_MARGIN_MM = 0.5
_SHORTEST_HOMING_S = 0.1
_EXCHANGES_S = 0.012  # the move's line and the confirming report, on the wire
_LONGEST_HOLD_S = 10.0  # the lamp may be on over one spot meanwhile


@dataclass(slots=True)
class _Move:
    target: XY
    line: str
    timeout: float
    queued: bool = False


class Plotter:
    """A GRBL plotter. Lengths are mm, feeds mm/min. Use it from one thread.

    `cancel` is consulted during every long wait; when it returns True the head halts and MoveCancelled is raised.
    `bounds` is the known travel: set by `home` or `confine`, and None again whenever the position is lost.
    """

    def __init__(self, link: Link, clock: Clock) -> None:
        self.cancel: Callable[[], bool] = lambda: False
        self.bounds: Box | None = None
        self.recoveries = 0
        self.traffic: deque[tuple[float, str, bytes]] = deque(maxlen=_TRAFFIC_KEPT)  # the latest, for bug reports
        self._link = link
        self._clock = clock
        self._channel = Channel(link, clock, self.traffic)
        self._facts: Facts | None = None
        self._homed = False
        self._here: XY = (0.0, 0.0)
        self._work_offset: XY = (0.0, 0.0)
        self._move: _Move | None = None

    @property
    def connected(self) -> bool:
        return self._facts is not None

    @property
    def facts(self) -> Facts:
        if self._facts is None:
            raise PositionLost("The plotter is not connected.", "Connect it, then home it or confirm the origin.")
        return self._facts

    def connect(self) -> Facts:
        """Open the port and identify the controller, unless that is done already. Nothing moves."""
        if self._facts is not None:
            return self._facts
        self._link.open()
        self._channel = Channel(self._link, self._clock, self.traffic)
        try:
            self._facts = handshake.identify(self._channel, self._link)
            if not self._facts.can_home:
                if self._channel.status().state == "Alarm":
                    self._channel.ask(commands.UNLOCK)  # the only way out without homing; no position is trusted yet
                handshake.set_modes(self._channel)
            self._work_offset = handshake.work_offset(self._channel)
            self._take_position()
        except BaseException:
            self._disconnect()
            raise
        return self._facts

    def close(self) -> None:
        """Halt any move and release the port."""
        with suppress(PlotterError):
            self.stop()
        self._disconnect()

    def home(self) -> None:
        """Run the homing cycle and set `bounds`."""
        if not self.facts.can_home:
            raise PlotterError(
                "This plotter cannot home.", "Confirm its origin by hand, or fit switches and set $22=1."
            )
        self.stop()
        self._homed, self.bounds = False, None
        with self._guard():
            # Without its `ok`, only a second cycle proves that homing ran.
            if not (self._homing_cycle() or self._homing_cycle()):
                raise PositionLost("The plotter's homing never finished.", "Check its switches and its USB cable.")
            _require_idle(self._channel.status())
            handshake.set_modes(self._channel)
            self._take_position()
        self._homed, self.bounds = True, self.facts.homed_bounds(self._here)

    def confine(self, box: Box | None) -> None:
        """On a plotter with no switches, set (or lift) the free travel that the user has confirmed."""
        if self.facts.can_home:
            raise PlotterError("This plotter's travel comes from homing.", "Home it instead.")
        self.bounds = box

    def check_inside(self, x: float, y: float) -> None:
        """Refuse a target outside `bounds` or, with none, further from the head than the machine is long."""
        (here_x, here_y), (width, height) = self._here, self.facts.travel_mm
        box = self.bounds or Box(here_x - width, here_y - height, here_x + width, here_y + height)
        if not box.contains(x, y):
            raise OutOfTravel(
                f"The point X{x:g} Y{y:g} is outside the plotter's travel "
                f"(X {box.x_min:g} to {box.x_max:g}, Y {box.y_min:g} to {box.y_max:g} mm).",
                "Choose a smaller region or another origin.",
            )

    def position(self) -> XY:
        """Where the head is, checked against a fresh report. Finishes a started move first."""
        self.finish_move()
        with self._guard():
            self._verify_position()
        return self._here

    def move_seconds(self, dx: float, dy: float, feed: float | None = None) -> float:
        """The time from `start_move` until `finish_move` can return."""
        return self.facts.motion_seconds(dx, dy, self._feed_or_default(feed)) + _EXCHANGES_S

    def move(self, x: float, y: float, feed: float | None = None) -> None:
        self.start_move(x, y, feed)
        self.finish_move()

    def start_move(self, x: float, y: float, feed: float | None = None) -> None:
        """Set the head going and return, so that other work can overlap the move."""
        self.finish_move()
        if self.facts.can_home and not self._homed:
            raise PlotterError("The plotter has not been homed since it was reset.", "Home it first.")
        self.check_inside(x, y)
        feed = self._feed_or_default(feed)
        dx, dy = x - self._here[0], y - self._here[1]
        seconds = self.facts.motion_seconds(dx, dy, feed)
        # A short move cannot get faster than this anyway, and a target damaged on the wire then runs away slowly.
        feed = min(feed, 60 * math.sqrt(math.hypot(*self.facts.acceleration) * math.hypot(dx, dy)) + _SPARE_FEED)
        with self._guard():
            self._check_nothing_happened()
            self._move = _Move((x, y), commands.move(x, y, feed), 1.25 * seconds + REPLY_TIMEOUT_S)
            self._send(self._move)

    def finish_move(self) -> None:
        """Return once the controller is idle at the target. Vibration may not have died down yet."""
        move = self._move
        if move is None:
            return
        with self._guard():
            for attempt in range(_MOVE_ATTEMPTS):
                if attempt:
                    self._send(move)
                if self._arrived(move) or self._recover(move):
                    self._here, self._move = move.target, None
                    return
        self._move = None
        raise MoveFailed("The plotter keeps refusing or missing a move.", "Check its USB cable, then try again.")

    def stop(self) -> None:
        """Abort a started move and keep the position."""
        if self._move is not None:
            with self._guard():
                self._halt()
            self._move = None

    def _feed_or_default(self, feed: float | None) -> float:
        fastest = math.hypot(*self.facts.max_feed)
        if feed is None:
            return fastest
        if not feed >= 1:
            raise InputError(f"A feed of {feed:g} mm/min is not possible.", "Give 1 mm/min or more.")
        return min(feed, fastest)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """The one way out when the position is lost: brake if the controller still listens, then let go of it."""
        try:
            yield
        except MoveFailed:
            raise
        except PlotterError as error:
            with suppress(PositionLost):
                self._channel.signal(Realtime.HOLD)
            self._disconnect()
            if isinstance(error, PositionLost):
                raise
            raise PositionLost(error.cause, error.remedy) from error

    def _disconnect(self) -> None:
        self._facts, self._homed, self.bounds, self._move = None, False, None, None
        self._link.close()

    def _check_nothing_happened(self) -> None:
        """After an unnoticed restart an absolute move would land elsewhere, and noise may be a damaged banner."""
        if any(isinstance(reply, Ok | Rejected | Unknown) for reply in self._channel.drain()):
            self._verify_position()

    def _send(self, move: _Move) -> None:
        self._channel.send(move.line)
        move.queued = isinstance(self._channel.acknowledgement(REPLY_TIMEOUT_S), Ok)
        if move.queued:
            self._channel.send(commands.WAIT_FOR_REST)

    def _arrived(self, move: _Move) -> bool:
        if not move.queued or not isinstance(self._wait(move.timeout, self.stop), Ok):
            return False
        # An aborted wait earns `ok` too, so only a fresh report counts.
        status = self._channel.status()
        return status.state == "Idle" and self.facts.same_place(self._locate(status), move.target)

    def _wait(self, timeout: float, abort: Callable[[], object]) -> Ok | Rejected | None:
        """The answer to a slow command, with an eye on `cancel`."""
        deadline = self._clock.now() + timeout
        while (answer := self._channel.acknowledgement(_CANCEL_PERIOD_S)) is None and self._clock.now() < deadline:
            self._obey_cancel(abort)
        return answer

    def _obey_cancel(self, abort: Callable[[], object]) -> None:
        if self.cancel():
            abort()
            raise MoveCancelled("The plotter was stopped on request.", "Start it again when you are ready.")

    def _recover(self, move: _Move) -> bool:
        """Get back in step after a wrong or missing reply. True if the head is at the target, False if it never left.

        Nothing is sent twice until a reset has emptied the controller's buffers of any half-received line.
        """
        self.recoveries += 1
        start = self._here
        last = self._wait_out(move)
        self._halt()
        if self.facts.same_place(self._here, move.target):
            return True
        if last.state != "Idle" and _on_path(self._here, start, move.target):
            self._move = None
            raise MoveFailed(
                f"The plotter did not finish a move: it stayed in its {last.state} state.",
                "Release its hold button and close its door, then try again.",
            )
        if not self.facts.same_place(self._here, start):
            raise _misplaced(self._here, move.target)
        return False

    def _wait_out(self, move: _Move) -> Status:
        """Poll until the controller is idle or the move has had its time, which does not run during a hold."""
        running = held = 0.0
        while (status := self._channel.status()).state not in ("Idle", "Alarm"):
            astray = not _on_path(self._locate(status), self._here, move.target)
            if astray or running > move.timeout or held > _LONGEST_HOLD_S:
                break
            self._obey_cancel(self.stop)
            self._clock.sleep(POLL_PERIOD_S)
            if status.state == "Run":
                running += POLL_PERIOD_S
            else:
                held += POLL_PERIOD_S
        return status

    def _halt(self) -> None:
        """The clean abort: brake, reset at rest, and check that the position came through."""
        self._here = self._locate(self._channel.hold())
        self._channel.reset()
        _require_idle(self._verify_position())
        handshake.set_modes(self._channel)

    def _homing_cycle(self) -> bool:
        self._channel.drain()
        self._channel.send(commands.HOME)
        sent_at = self._clock.now()
        answer = self._wait(self.facts.homing_seconds() + REPLY_TIMEOUT_S, self._abort_homing)
        if isinstance(answer, Rejected):
            raise rejection_error(commands.HOME, answer)
        # An `ok` that comes at once answers some other line: `$X` is one flipped bit away.
        if answer is not None and self._clock.now() - sent_at > _SHORTEST_HOMING_S:
            return True
        self.recoveries += 1
        self._abort_homing()
        return False

    def _abort_homing(self) -> None:
        self._channel.reset()  # homing ignores a hold
        self._take_position()

    def _take_position(self) -> None:
        """Adopt the reported position, once a second report bears it out."""
        self._here = self._locate(self._channel.status())
        self._verify_position()

    def _verify_position(self) -> Status:
        """A report that shows the head where we believe it is. Noise can change a digit, so ask twice."""
        for _ in range(2):
            status = self._channel.status()
            if status.state == "Alarm" and (self._homed or not self.facts.can_home):
                _require_idle(status)
            if self.facts.same_place(self._locate(status), self._here):
                return status
        raise _misplaced(self._locate(status), self._here)

    def _locate(self, status: Status) -> XY:
        """The machine position in mm, whichever form and units the report has."""
        self._work_offset = status.offset or self._work_offset
        if status.machine is not None:
            x, y = status.machine
        elif status.work is not None:
            x, y = status.work[0] + self._work_offset[0], status.work[1] + self._work_offset[1]
        else:
            raise PlotterError("The plotter's reports hold no position.", "Set $10=1.")
        scale = self.facts.mm_per_report_unit
        return x * scale, y * scale


def _on_path(place: XY, start: XY, target: XY) -> bool:
    return all(
        min(a, b) - _PATH_MARGIN_MM <= value <= max(a, b) + _PATH_MARGIN_MM
        for value, a, b in zip(place, start, target, strict=True)
    )


def _require_idle(status: Status) -> None:
    if status.state != "Idle":
        raise PositionLost(
            f"The plotter is in its {status.state} state when it should be idle.",
            "Check its switches, its door and its power supply.",
        )


def _misplaced(reported: XY, expected: XY) -> PositionLost:
    return PositionLost(
        f"The plotter reports X{reported[0]:.2f} Y{reported[1]:.2f} instead of X{expected[0]:.2f} Y{expected[1]:.2f}.",
        "It restarted or a command was damaged: check its power and its USB cable.",
    )
