"""Commands and replies as 64-byte HID reports, without I/O."""

import struct
from enum import Enum, IntEnum
from typing import NamedTuple

REPORT_SIZE = 64
MAX_BODY = 512
HEADER = struct.Struct("<BBH")  # flags, sequence, length of the body
READ, WRITE = 0xC0, 0x40
OUTCOME_BITS = 0x30

SCANNING, BLUETOOTH_UP = 0x02, 0x10  # in the device status
SCAN_FILE = b"\0"
ADC_FAULT = 0x10
SCAN_FAULTS = {
    0x01: "the mirror controller did not start",
    0x02: "the mirror controller could not be set up",
    0x04: "the lamp driver failed",
    0x08: "the patterns could not be cropped",
    ADC_FAULT: "the detector's data were unusable",
    0x20: "the config was rejected",
    0x40: "the patterns did not stream",
    0x80: "the mirror controller did not answer",
}


class Command(Enum):
    """All that hsbox can send: (code, direction, bytes of parameters). Nothing here erases or stores settings."""

    VERSIONS = (0x0216, READ, 0)
    SERIAL = (0x0233, READ, 0)
    MODEL = (0x023C, READ, 0)
    CALIBRATION = (0x022A, READ, 0)
    STATUS = (0x0403, READ, 0)
    ERRORS = (0x0404, READ, 0)
    CLEAR_ERRORS = (0x0405, WRITE, 0)
    APPLY_CONFIG = (0x021E, WRITE, 91, 155)
    GAIN = (0x040C, WRITE, 2)
    SCAN_OWNS_LAMP = (0x0225, WRITE, 1)
    POWER = (0x0105, WRITE, 2)
    ALLOW_HIBERNATION = (0x030E, WRITE, 1)
    BLUETOOTH = (0x0108, WRITE, 1)
    START_SCAN = (0x0218, WRITE, 1)
    OPEN_FILE = (0x002D, READ, 1)
    NEXT_CHUNK = (0x002E, READ, 0)
    DETECTOR_SENSOR = (0x0300, READ, 0)
    BOARD_SENSOR = (0x0302, READ, 0)

    def __init__(self, code: int, flags: int, *parameter_sizes: int) -> None:
        self.code = code
        self.flags = flags
        self.parameter_sizes = parameter_sizes


class Outcome(IntEnum):
    OK = 0x00
    ERROR = 0x10
    BUSY = 0x20  # Bluetooth or the UART owns the device


class Message(NamedTuple):
    flags: int
    sequence: int
    body: bytes


class BadFrame(Exception):
    """The other side sent a report that cannot start a message."""


def request_reports(command: Command, sequence: int, parameters: bytes = b"") -> list[bytes]:
    # The firmware would fill missing parameters with leftovers of an earlier command.
    if len(parameters) not in command.parameter_sizes:
        raise ValueError(f"{command.name} does not take {len(parameters)} bytes")
    return to_reports(command.flags, sequence, command.code.to_bytes(2, "little") + parameters)


def to_reports(flags: int, sequence: int, body: bytes) -> list[bytes]:
    """Cut a message into padded reports. Only the first has the header."""
    data = HEADER.pack(flags, sequence, len(body)) + body
    return [data[at : at + REPORT_SIZE].ljust(REPORT_SIZE, b"\0") for at in range(0, len(data), REPORT_SIZE)]


class Assembler:
    """Joins reports into messages."""

    def __init__(self) -> None:
        self._data = b""
        self._needed = 0

    def feed(self, report: bytes) -> Message | None:
        """The message that this report completes, if any."""
        if len(report) != REPORT_SIZE:
            self._data = b""
            raise BadFrame(f"a report of {len(report)} bytes")
        if not self._data:
            self._needed = HEADER.size + HEADER.unpack_from(report)[2]
            if self._needed > HEADER.size + MAX_BODY:
                raise BadFrame(f"a message of {self._needed} bytes")
        self._data += report
        if len(self._data) < self._needed:
            return None
        data, self._data = self._data, b""
        return Message(data[0], data[1], data[HEADER.size : self._needed])


def scan_fault(error_status: bytes) -> int:
    """The scan's fault code in a reply to `ERRORS`, or 0."""
    return error_status[4] if error_status[0] & 1 else 0


def describe_fault(code: int) -> str:
    return " and ".join(text for bit, text in SCAN_FAULTS.items() if code & bit)
