"""What a controller says: bytes in, typed replies out. Covers Grbl 1.1 and 0.9, grblHAL and FluidNC."""

import re
from dataclasses import dataclass

XY = tuple[float, float]

# No real reply comes near this. Noise with no line end must not fill the memory.
MAX_LINE_BYTES = 1024


@dataclass(frozen=True, slots=True)
class Ok:
    """A line was accepted. For a move that means queued, not done."""


@dataclass(frozen=True, slots=True)
class Rejected:
    """A line was refused. `code` is a number, or words on Grbl 0.9."""

    code: str


@dataclass(frozen=True, slots=True)
class Alarm:
    """The controller has stopped and locked itself. `code` is a number, or words on Grbl 0.9."""

    code: str


@dataclass(frozen=True, slots=True)
class Banner:
    """The controller has just started."""

    text: str


@dataclass(frozen=True, slots=True)
class Status:
    """A status report. Positions are X and Y in the controller's report units, and any may be absent."""

    state: str
    substate: int | None = None
    machine: XY | None = None
    work: XY | None = None
    offset: XY | None = None


@dataclass(frozen=True, slots=True)
class Setting:
    number: int
    value: float


@dataclass(frozen=True, slots=True)
class Startup:
    """A stored startup line, listed by `$N` or echoed as it runs."""

    gcode: str


@dataclass(frozen=True, slots=True)
class Message:
    """A bracketed line such as `[VER:1.1h]`. `tag` is empty for Grbl 0.9's untagged ones."""

    tag: str
    text: str


@dataclass(frozen=True, slots=True)
class Unknown:
    """A boot log, a vendor's greeting, or a reply damaged on the wire."""

    text: str


Reply = Ok | Rejected | Alarm | Banner | Status | Setting | Startup | Message | Unknown

_NUMBER = r"-?\d{1,9}(?:\.\d*)?"
_STATES = "Idle|Run|Jog|Hold|Alarm|Home|Door|Check|Sleep|Queue|Tool|Starting"
_STATUS = re.compile(rf"<({_STATES})(?::(\d\d?))?([|,][^<>]*)?>")
# A position ends at a bar, at the report's end or, on 0.9, at a comma before the next field's name.
_POSITION = re.compile(rf"[|,](MPos|WPos|WCO):(?:({_NUMBER}),({_NUMBER})(?:,{_NUMBER})*(?=\||$|,[A-Z]))?")
_SETTING = re.compile(rf"\$(\d{{1,4}}) ?= ?({_NUMBER})(?: \(.*\))?")
_STARTUP = re.compile(r"\$N\d=(.*)|>(.*?):(?:ok|error:.*)")
_MESSAGE = re.compile(r"\[(?:([A-Z][A-Za-z0-9 .]*):)?(.*)\]")
_FAILURE = re.compile(r"(error|ALARM): ?(.+)")
# Noise from the reset itself can share a line with the banner. Either of its ends will do, in case one is damaged.
_BANNER = re.compile(r"Grbl(?:HAL| |-\w+:) ?v?\d.*|'\$'.*for help\]")


def parse(line: str) -> Reply:
    """Classify one line, given without its ending. Whatever is not understood is `Unknown`."""
    if line == "ok":
        return Ok()
    if match := _STATUS.fullmatch(line):
        return _status(match)
    if match := _SETTING.fullmatch(line):
        return Setting(int(match[1]), float(match[2]))
    if match := _FAILURE.fullmatch(line):
        return Rejected(match[2]) if match[1] == "error" else Alarm(match[2])
    if match := _STARTUP.fullmatch(line):
        return Startup(match[1] or match[2] or "")
    if match := _MESSAGE.fullmatch(line):
        return Message(match[1] or "", match[2])
    if match := _BANNER.search(line):
        return Banner(match[0])
    return Unknown(line)


def _status(match: re.Match[str]) -> Status | Unknown:
    found: dict[str, XY] = {}
    for name, x, y in _POSITION.findall(match[3] or ""):
        if not x:
            return Unknown(match[0])
        found[name] = (float(x), float(y))
    substate = int(match[2]) if match[2] else None
    return Status(match[1], substate, found.get("MPos"), found.get("WPos"), found.get("WCO"))


class ReplyReader:
    """Cuts a byte stream into replies, however the bytes happen to be grouped."""

    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[Reply]:
        """The replies that `data` completes. Blank lines are dropped."""
        *lines, rest = (self._partial + data).split(b"\n")
        self._partial = rest[-MAX_LINE_BYTES:]
        texts = (line[-MAX_LINE_BYTES:].strip().decode("ascii", "replace") for line in lines)
        return [parse(text) for text in texts if text]
