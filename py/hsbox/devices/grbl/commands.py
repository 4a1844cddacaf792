"""Everything we may say to a controller. The same board often drives a laser, so this is an allow-list."""

import re
from enum import Enum

OUTPUT_OFF = "M5 S0"
MODES = "G21 G90 G94"
WAIT_FOR_REST = "G4 P0"  # P0 is free; any other dwell rounds up to 50 ms
HOME = "$H"
UNLOCK = "$X"
BUILD_INFO = "$I"
SETTINGS = "$$"
STARTUP_LINES = "$N"
MODAL_STATE = "$G"
OFFSETS = "$#"

_FIXED = {OUTPUT_OFF, MODES, WAIT_FOR_REST, HOME, UNLOCK, BUILD_INFO, SETTINGS, STARTUP_LINES, MODAL_STATE, OFFSETS}
_MOVE = re.compile(r"G53 G1 X-?\d{1,6}\.\d{3} Y-?\d{1,6}\.\d{3} F[1-9]\d{0,6}", re.ASCII)
_ONLY_MODES = re.compile(r"(?:G(?:1[789]|2[01]|40|49|5[4-9]|80|9[014])|M0?[59]|S0|F[\d.]+)*")


class Realtime(Enum):
    """Single bytes that act at once and earn no `ok`."""

    STATUS = b"?"
    HOLD = b"!"
    RESET = b"\x18"


class ForbiddenCommand(Exception):
    """A bug on our side: something tried to send a line that is not on the list."""


def move(x: float, y: float, feed: float) -> str:
    """A straight move in machine coordinates, which no stored offset can displace."""
    return f"G53 G1 X{x:.3f} Y{y:.3f} F{feed:.0f}"


def encode(line: str) -> bytes:
    """The bytes of an allowed line. It ends in a bare line feed, because CR LF would earn two `ok`."""
    if line not in _FIXED and not _MOVE.fullmatch(line):
        raise ForbiddenCommand(line)
    return line.encode("ascii") + b"\n"


def is_harmless(gcode: str) -> bool:
    """Whether a startup line only sets modes: it moves nothing and switches nothing on."""
    return _ONLY_MODES.fullmatch(gcode.upper().replace(" ", "")) is not None
