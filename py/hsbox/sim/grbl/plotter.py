"""The virtual plotter as its USB cable shows it, and the things that can go wrong with it."""

import errno
import math
import re
from collections.abc import Callable

from hsbox.clock import Clock
from hsbox.devices.grbl.errors import PlotterError
from hsbox.devices.grbl.replies import XY
from hsbox.sim.grbl.board import BYTE_S, Board, Steps
from hsbox.sim.grbl.firmware import Firmware
from hsbox.sim.grbl.gcode import ZERO
from hsbox.sim.grbl.machine import Machine

_USB_LATENCY_S = 0.001
_BOOTLOADER_S = 1.5

_PIECES = re.compile(rb"[?!~\x18\x80-\xff]|[^?!~\x18\x80-\xff\r\n]*[\r\n]|[^?!~\x18\x80-\xff]+")


class VirtualPlotter:
    """A `Link` with a GRBL controller and a carriage behind it. It has no thread: it catches up when spoken to."""

    def __init__(self, clock: Clock, machine: Machine | None = None, *, bootloader_s: float = _BOOTLOADER_S) -> None:
        self.machine = machine or Machine()
        self._clock = clock
        self._bootloader_s = bootloader_s
        self._board = board = Board(self.machine)
        self._firmware = Firmware(board)
        self._realtime = {b"?": board.report, b"!": board.hold, b"~": board.resume, b"\x18": board.reset}
        if self.machine.firmware != "0.9":
            self._realtime[b"\x85"] = board.cancel_jog
        self._faults: list[tuple[float, Callable[[], object]]] = []
        self._fault_time: float | None = None  # the present, while a fault that fell due earlier is played
        self._spoiled_oks: list[bytes] = []
        self._plugged, self._open = True, False
        self._wake = self._listening_from = math.inf
        board.now = clock.now()
        self._program = self._power_on()

    def open(self) -> None:
        self._catch_up()
        if not self._plugged:
            raise PlotterError("The virtual plotter is unplugged.", "Plug it in again.")
        self._open = True
        if self.machine.reboots_on_open:
            self.reboot()
        self._board.sent.clear()

    def close(self) -> None:
        self._open = False

    def pulse_dtr(self) -> None:
        self.reboot()

    def write(self, data: bytes) -> None:
        self._catch_up()
        self._require_open()
        board = self._board
        arrival = max(self._clock.now() + _USB_LATENCY_S, board.now)
        for piece in _PIECES.findall(data):
            arrival += len(piece) * BYTE_S
            self._run_until(arrival)
            if arrival < self._listening_from:
                continue
            if action := self._realtime.get(piece):
                action()
            elif piece[0] < 0x80 or self.machine.firmware == "0.9":
                board.buffer(piece)
            self._wake = board.now

    def read(self, timeout: float) -> bytes:
        deadline, sent = self._clock.now() + timeout, self._board.sent
        while True:
            self._catch_up()
            self._require_open()
            until = min(deadline, self._faults[0][0]) if self._faults else deadline
            # The host is blocked until a reply arrives, so the firmware may run ahead of the clock that far.
            while self._wake <= (min(until, sent[0][0]) if sent else until):
                self._run_until(self._wake)
            if sent and sent[0][0] <= until:
                self._clock.sleep(sent[0][0] - self._clock.now())
                if line := self._spoil(sent.popleft()[1]):
                    return line
                continue
            self._clock.sleep(until - self._clock.now())
            if until == deadline:
                return b""
            self._play_fault()  # rounding can leave the clock a hair short of it

    def carriage_mm(self, t: float | None = None) -> XY:
        """The head's true place on the bed, now or during one of the last 64 moves."""
        now = self._catch_up()
        return self.machine.to_bed(self._board.carriage.true_at(now if t is None else t)[1])

    @property
    def moving(self) -> bool:
        return self._board.moving(self._catch_up())

    @property
    def laser_on(self) -> bool:
        return self._board.laser_on(self._catch_up())

    @property
    def laser_fired(self) -> bool:
        """Whether the output has ever been on."""
        self._catch_up()
        return self._board.laser_fired

    @property
    def crashed(self) -> bool:
        """Whether the carriage has ever run into the frame."""
        return self._board.carriage.crashed_by(self._catch_up())

    def schedule(self, t: float, fault: Callable[[], object]) -> None:
        """Call `fault` at time `t`, which can be in the middle of a move."""
        self._faults.append((t, fault))
        self._faults.sort(key=lambda entry: entry[0])

    def unplug(self) -> None:
        """The board runs on USB power, so the head stops dead."""
        self._catch_up()
        self._board.stop_everything()
        self._plugged = self._open = False
        self._wake = math.inf

    def replug(self) -> None:
        """The port must be opened anew."""
        if not self._plugged:
            self._plugged = True
            self.reboot()

    def reboot(self) -> None:
        """A power dip or a DTR pulse: the count restarts at 0 wherever the carriage stands."""
        self._catch_up()
        if self._plugged:
            self._program = self._power_on()

    def trip_limit(self) -> None:
        """A hard-limit alarm, as from noise on a switch wire."""
        self._catch_up()
        if self._plugged:
            self._board.raise_alarm(1)
            self._wake = self._board.now

    def press_hold(self) -> None:
        """The machine's own feed-hold button."""
        self._catch_up()
        self._board.hold()

    def press_resume(self) -> None:
        self._catch_up()
        if self._plugged:
            self._board.resume()
            self._wake = self._board.now

    def garble_ok(self, count: int = 1) -> None:
        self._spoiled_oks += [b"o*\r\n"] * count

    def drop_ok(self, count: int = 1) -> None:
        self._spoiled_oks += [b""] * count

    def lose_steps(self, dx: float, dy: float) -> None:
        """Shift the carriage on the bed. Nothing in the controller's replies shows it."""
        self._catch_up()
        (x0, y0), (x1, y1) = self.machine.to_axes((0.0, 0.0)), self.machine.to_axes((dx, dy))
        self._board.slip(x1 - x0, y1 - y0)

    def _power_on(self) -> Steps:
        board = self._board
        board.stop_everything()
        board.carriage.stop_dead(board.now, count=ZERO)
        self._wake = self._listening_from = board.now + (self._bootloader_s if self.machine.reboots_on_open else 0.0)
        return self._firmware.run()

    def _spoil(self, line: bytes) -> bytes:
        return self._spoiled_oks.pop(0) if self._spoiled_oks and line == b"ok\r\n" else line

    def _require_open(self) -> None:
        if not self._open:
            raise OSError(errno.EIO, "the port is gone")

    def _catch_up(self) -> float:
        """Run the firmware and any due faults up to the present, which is returned."""
        now = self._clock.now() if self._fault_time is None else self._fault_time
        while self._fault_time is None and self._faults and self._faults[0][0] <= now:
            self._play_fault()
        self._run_until(now)
        return now

    def _play_fault(self) -> None:
        self._fault_time, fault = self._faults.pop(0)
        try:
            fault()
        finally:
            self._fault_time = None

    def _run_until(self, t: float) -> None:
        board = self._board
        while self._wake <= t:
            board.now = max(board.now, self._wake)
            self._wake = next(self._program)
        board.now = max(board.now, t)
