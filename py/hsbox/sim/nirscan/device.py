"""The virtual unit's USB side. It stands where a `HidLink` would, and takes faults on request."""

import errno
from collections import deque

from hsbox.clock import Clock
from hsbox.devices.nirscan.protocol import Assembler, BadFrame, Command, Message, Outcome, to_reports
from hsbox.sim.nirscan.firmware import Fault, Firmware, Refusal
from hsbox.sim.nirscan.optics import Detector
from hsbox.sim.world import World

_REPORT_S = 0.001  # at best one report a millisecond, each way
_HIBERNATION_S = 300.0
_COMMANDS = {(command.code, command.flags): command for command in Command}
_RESERVED_FLAGS = 0x3C


class VirtualSpectrometer:
    """A `Link` to a unit that looks into `world`. It knows the commands that hsbox sends, and refuses the rest."""

    def __init__(self, world: World, clock: Clock, seed: int = 0) -> None:
        self.phone_connected = False  # a fault: over Bluetooth, which makes every command answer "busy"
        self._world = world
        self._clock = clock
        self._detector = Detector(world, seed)
        self._faults: deque[Fault] = deque()
        self._power_ups = self._earlier_scans = 0
        self._opened = False
        self._firmware: Firmware | None = None
        self._link_back = 0.0
        self._replies: deque[bytes] = deque()
        self._reply_due = 0.0
        self.replug()

    @property
    def lamp_lit(self) -> bool:
        return self._world.lamp_lit

    @property
    def scans(self) -> int:
        """Scans completed so far."""
        return self._earlier_scans + (self._firmware.completed_scans if self._firmware else 0)

    def inject(self, fault: Fault, count: int = 1) -> None:
        """Spoil the next scans: "failed" aborts, "stale" ends without data or error, "saturated" clips."""
        self._faults.extend([fault] * count)

    def unplug(self) -> None:
        """USB is its power too, so the lamp goes out and every setting is lost."""
        self._earlier_scans = self.scans
        self._firmware, self._opened = None, False
        self._world.switch_lamp(False)

    def drop_link(self, seconds: float = 0.0) -> None:
        """USB goes away for a while, as when motor noise resets it. The unit keeps its power, and its lamp."""
        self._opened = False
        self._link_back = self._clock.now() + seconds

    def hibernate(self) -> None:
        """To the host this is the same as a pulled plug. `replug` wakes it."""
        self.unplug()

    def replug(self) -> None:
        self.unplug()
        self._power_ups += 1
        self._firmware = Firmware(self._world, self._clock, self._detector, self._faults, self._power_ups)
        self._assembler = Assembler()
        self._last_command = self._clock.now()
        self._replies.clear()

    def open(self) -> None:
        self._opened = self._clock.now() >= self._link_back
        self._reachable()

    def close(self) -> None:
        self._opened = False

    def write(self, report: bytes) -> None:
        firmware = self._reachable()
        self._clock.sleep(_REPORT_S)
        try:
            request = self._assembler.feed(report)
        except BadFrame:
            return
        if request is not None and len(request.body) >= 2 and not request.flags & _RESERVED_FLAGS:
            turn = firmware.reply_time()
            outcome, body = self._execute(firmware, request)
            reports = to_reports(request.flags | outcome, request.sequence, body)
            self._replies.extend(reports)
            self._last_command = self._clock.now()
            self._reply_due = max(self._last_command, turn, firmware.deaf_until) + _REPORT_S * len(reports)

    def read(self, timeout_s: float) -> bytes:
        self._reachable()
        wait = self._reply_due - self._clock.now()
        if not self._replies or wait > timeout_s:
            self._clock.sleep(timeout_s)
            return b""
        self._clock.sleep(wait)
        return self._replies.popleft()

    def _reachable(self) -> Firmware:
        if self._firmware and self._firmware.may_hibernate and self._clock.now() - self._last_command > _HIBERNATION_S:
            self.hibernate()
        if self._firmware is None or not self._opened:
            self._opened = False
            raise OSError(errno.ENODEV, "No such device")
        return self._firmware

    def _execute(self, firmware: Firmware, request: Message) -> tuple[Outcome, bytes]:
        if self.phone_connected:
            return Outcome.BUSY, b""
        command = _COMMANDS.get((int.from_bytes(request.body[:2], "little"), request.flags))
        if command is None:
            return Outcome.ERROR, b""
        try:
            return Outcome.OK, firmware.execute(command, request.body[2:])
        except Refusal:
            return Outcome.ERROR, b""
