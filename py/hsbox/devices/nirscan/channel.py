"""One request at a time over a link, each with its reply or a clear failure."""

from typing import Protocol

from hsbox.devices.nirscan.errors import CommandRefused, SpectrometerLost
from hsbox.devices.nirscan.protocol import (
    OUTCOME_BITS,
    REPORT_SIZE,
    Assembler,
    BadFrame,
    Command,
    Message,
    Outcome,
    request_reports,
)

RECONNECT = "Check its USB cable. If it has gone to sleep, press its power button or plug it in again."

_TIMEOUT_S = 3.0  # the firmware puts scanning before USB
_APPLY_TIMEOUT_S = 20.0
_DRAIN_TIMEOUT_S = 0.02
_LONGEST_REQUEST_REPORTS = 8
_MAX_STRAY_REPORTS = 100


class Link(Protocol):
    """Carries 64-byte reports, and raises `OSError` when it cannot. It can be opened again after `close`."""

    def open(self) -> None: ...

    def close(self) -> None:
        """Harmless on a link that is closed or broken."""

    def write(self, report: bytes) -> None: ...

    def read(self, timeout_s: float) -> bytes:
        """The next report, or nothing after the timeout."""


class Channel:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._sequence = 0
        self._in_step = False

    def open(self) -> None:
        self._link.close()
        self._in_step = False
        try:
            self._link.open()
        except OSError as error:
            raise SpectrometerLost(f"The spectrometer cannot be opened ({error}).", RECONNECT) from error

    def close(self) -> None:
        self._link.close()

    def call(self, command: Command, parameters: bytes = b"", *, at_least: int = 0) -> bytes:
        """Send a command and return its reply's body, which must have `at_least` bytes."""
        try:
            reply = self._exchange(command, parameters)
        except (OSError, BadFrame) as error:
            raise SpectrometerLost(f"The connection to the spectrometer broke ({error}).", RECONNECT) from error
        outcome = reply.flags & OUTCOME_BITS
        if outcome == Outcome.BUSY:
            raise SpectrometerLost("A phone or a serial cable controls the spectrometer.", "Disconnect it.")
        if outcome != Outcome.OK or len(reply.body) < at_least:
            raise CommandRefused(
                f"The spectrometer refused the command {command.name}.",
                "Switch it off and on. If that does not help, update its firmware to 2.1 with TI's software.",
            )
        return reply.body

    def _exchange(self, command: Command, parameters: bytes) -> Message:
        self._sequence = (self._sequence + 1) % 256
        reports = request_reports(command, self._sequence, parameters)
        if not self._in_step:
            self._resynchronise()
        self._in_step = False  # until the whole reply is in, whatever interrupts us
        for report in reports:
            self._link.write(report)
        reply = self._receive(_APPLY_TIMEOUT_S if command is Command.APPLY_CONFIG else _TIMEOUT_S)
        self._in_step = True
        return reply

    def _receive(self, timeout_s: float) -> Message:
        assembler = Assembler()
        for _ in range(_MAX_STRAY_REPORTS):
            report = self._link.read(timeout_s)
            if not report:
                raise TimeoutError(f"no answer in {timeout_s:g} s")
            message = assembler.feed(report)
            if message is not None and message.sequence == self._sequence:
                return message
        raise BadFrame("answers to other requests")

    def _resynchronise(self) -> None:
        """Complete any half-sent request with harmless zeros, and drop old replies."""
        for _ in range(_LONGEST_REQUEST_REPORTS):
            self._link.write(bytes(REPORT_SIZE))
        for _ in range(_MAX_STRAY_REPORTS):
            if not self._link.read(_DRAIN_TIMEOUT_S):
                return
        raise BadFrame("endless data")
