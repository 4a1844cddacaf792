"""One exchange at a time with a controller. Every wait has a timeout, and no alarm or restart goes unnoticed."""

from collections import deque
from collections.abc import Callable

from hsbox.clock import Clock
from hsbox.devices.grbl import commands
from hsbox.devices.grbl.commands import Realtime
from hsbox.devices.grbl.errors import PositionLost
from hsbox.devices.grbl.explain import alarm_error, rejection_error
from hsbox.devices.grbl.link import Link
from hsbox.devices.grbl.replies import Alarm, Banner, Ok, Rejected, Reply, ReplyReader, Status

REPLY_TIMEOUT_S = 1.0
BOOT_TIMEOUT_S = 2.5
POLL_PERIOD_S = 0.2  # the firmware asks for five reports a second at most
ATTEMPTS = 4

_CABLE_REMEDY = "Check its power, and use a short, shielded USB cable away from the motor wires."
_AFTER_BANNER_S = 0.1  # nothing marks the end of the boot output
_LONGEST_BRAKING_S = 15.0
_LONGEST_CHATTER_S = 2.0


class Channel:
    """The conversation on an open link. `traffic` gains the time, direction and bytes of all that passes."""

    def __init__(self, link: Link, clock: Clock, traffic: deque[tuple[float, str, bytes]]) -> None:
        self._traffic = traffic
        self._link = link
        self._clock = clock
        self._reader = ReplyReader()
        self._unread: deque[Reply] = deque()

    def send(self, line: str) -> None:
        self._write(commands.encode(line))

    def signal(self, byte: Realtime) -> None:
        self._write(byte.value)

    def receive(self, deadline: float) -> Reply | None:
        """The next reply, or None at the deadline. An alarm or a restart raises PositionLost."""
        reply = self._next(deadline)
        if isinstance(reply, Alarm):
            raise alarm_error(reply)
        if isinstance(reply, Banner):
            raise PositionLost("The plotter's controller restarted and forgot its position.", _CABLE_REMEDY)
        return reply

    def drain(self) -> list[Reply]:
        """Whatever arrived while nobody was listening."""
        return self._collect(self.receive, 0.0)

    def acknowledgement(self, timeout: float, heard: list[Reply] | None = None) -> Ok | Rejected | None:
        """The answer to the line just sent, or None. Other replies are added to `heard`."""
        deadline = self._clock.now() + timeout
        while (reply := self.receive(deadline)) is not None:
            if isinstance(reply, Ok | Rejected):
                return reply
            if heard is not None:
                heard.append(reply)
            if self._clock.now() > deadline:
                break
        return None

    def ask(self, line: str, *, optional: bool = False) -> list[Reply]:
        """Send a line that is safe to repeat until it is accepted, and return what came before the `ok`."""
        answer = None
        for _ in range(ATTEMPTS):
            heard: list[Reply] = []
            self.drain()
            self.send(line)
            answer = self.acknowledgement(REPLY_TIMEOUT_S, heard)
            if isinstance(answer, Ok):
                return heard
        if not isinstance(answer, Rejected):
            raise _silent()
        if optional:
            return []
        raise rejection_error(line, answer)

    def try_status(self) -> Status | None:
        """A report made after this call began, or None."""
        self.drain()
        self.signal(Realtime.STATUS)
        deadline = self._clock.now() + REPLY_TIMEOUT_S
        while (reply := self.receive(deadline)) is not None and self._clock.now() <= deadline + POLL_PERIOD_S:
            if isinstance(reply, Status):
                return reply
        return None

    def status(self) -> Status:
        """A fresh report. One with no position may be damaged, so it is returned only if no better comes."""
        status = None
        for _ in range(ATTEMPTS):
            status = self.try_status() or status
            if status is not None and (status.machine or status.work):
                break
        if status is None:
            raise _silent()
        return status

    def hold(self) -> Status:
        """Brake without losing steps, and return the report that shows the head at rest."""
        self.signal(Realtime.HOLD)
        deadline = self._clock.now() + _LONGEST_BRAKING_S
        previous, status = None, self.status()
        while not _at_rest(status, previous) and self._clock.now() < deadline:
            self._clock.sleep(POLL_PERIOD_S)
            previous, status = status, self.status()
        return status

    def await_boot(self) -> list[Reply] | None:
        """The boot output from the banner on, or None if no banner comes."""
        deadline = self._clock.now() + BOOT_TIMEOUT_S
        while (reply := self._next(deadline)) is not None and self._clock.now() <= deadline + POLL_PERIOD_S:
            if isinstance(reply, Banner):
                return [reply, *self._collect(self._next, _AFTER_BANNER_S)]
        return None

    def reset(self) -> list[Reply] | None:
        """Soft reset, which also empties the controller's buffers. Returns what `await_boot` does."""
        self.signal(Realtime.RESET)
        return self.await_boot()

    def _collect(self, source: Callable[[float], Reply | None], quiet: float) -> list[Reply]:
        """Replies until there has been none for `quiet` seconds."""
        replies: list[Reply] = []
        give_up_at = self._clock.now() + _LONGEST_CHATTER_S
        while (now := self._clock.now()) < give_up_at and (reply := source(now + quiet)) is not None:
            replies.append(reply)
        return replies

    def _next(self, deadline: float) -> Reply | None:
        while not self._unread:
            try:
                data = self._link.read(max(deadline - self._clock.now(), 0.0))
            except OSError as error:
                raise _unplugged() from error
            if data:
                self._traffic.append((self._clock.now(), "<", data))
                self._unread.extend(self._reader.feed(data))
            if not data or self._clock.now() > deadline + POLL_PERIOD_S:  # noise may never end a line
                break
        return self._unread.popleft() if self._unread else None

    def _write(self, data: bytes) -> None:
        self._traffic.append((self._clock.now(), ">", data))
        try:
            self._link.write(data)
        except OSError as error:
            raise _unplugged() from error


def _at_rest(status: Status, previous: Status | None) -> bool:
    if status.state in ("Run", "Jog", "Home"):
        return False
    if status.state not in ("Hold", "Door"):
        return True
    if status.substate is not None:
        return status.substate <= (1 if status.state == "Door" else 0)
    # Grbl 0.9 does not say when braking has ended.
    return previous is not None and (status.machine, status.work) == (previous.machine, previous.work)


def _unplugged() -> PositionLost:
    return PositionLost("The plotter was unplugged or lost power.", "Plug it in again and check its supply.")


def _silent() -> PositionLost:
    return PositionLost("The plotter stopped answering, or its replies arrive damaged.", _CABLE_REMEDY)
