"""The part of GRBL's G-code that a plotter meets: straight moves, dwell, offsets and the spindle output."""

import re
from dataclasses import dataclass, field

from hsbox.devices.grbl.facts import MM_PER_INCH
from hsbox.sim.grbl.carriage import XYZ

ZERO: XYZ = (0.0, 0.0, 0.0)

_WORD = re.compile(r"([A-Z])([-+]?(?:\d+\.?\d*|\.\d+))?|(.)", re.DOTALL)
_GROUPS = {
    "motion": "G0 G1",
    "once": "G4 G10 G53 G92",
    "system": "G54 G55 G56 G57 G58 G59",
    "plane": "G17 G18 G19",
    "units": "G20 G21",
    "distance": "G90 G91",
    "feed_mode": "G94",
    "spindle": "M3 M4 M5",
    "coolant": "M7 M8 M9",
}
_GROUP_OF = {code: group for group, codes in _GROUPS.items() for code in codes.split()}
_USES_AXES = {"G0", "G1", "G10", "G92"}
_AFTER_RESET = ("G0", "G54", "G17", "G21", "G90", "G94", "M5", "M9")


class Refused(Exception):
    """The line earns `error:code`."""

    def __init__(self, code: int) -> None:
        self.code = code


@dataclass(slots=True)
class Block:
    """One line: its G and M codes by modal group, and its other words by letter."""

    codes: dict[str, str]
    values: dict[str, float]

    @property
    def has_axes(self) -> bool:
        return "X" in self.values or "Y" in self.values or "Z" in self.values


def read_block(line: str) -> Block:
    """Split a line that is already in capitals, without blanks or comments."""
    block = Block({}, {})
    for letter, number, stray in _WORD.findall(line):
        if stray or not number:
            raise Refused(1 if stray else 2)
        if letter in "GM":
            _add_code(block, f"{letter}{float(number):g}")
        elif letter not in "FLNPSTXYZ":
            raise Refused(20)
        elif letter in block.values:
            raise Refused(25)
        elif letter in "FNPST" and float(number) < 0:
            raise Refused(4)
        else:
            block.values[letter] = float(number)
    return block


def _add_code(block: Block, code: str) -> None:
    group = _GROUP_OF.get(code)
    if group is None:
        raise Refused(20)
    if code in _USES_AXES and not _USES_AXES.isdisjoint(block.codes.values()):
        raise Refused(24)
    if group in block.codes:
        raise Refused(21)
    block.codes[group] = code


@dataclass(slots=True)
class Modal:
    """The interpreter's memory, which every reset clears. `stored` holds the offsets that survive."""

    position: XYZ
    stored: dict[str, XYZ]
    modes: dict[str, str] = field(default_factory=lambda: {_GROUP_OF[code]: code for code in _AFTER_RESET})
    feed: float = 0.0
    power: float = 0.0
    g92: XYZ = ZERO

    @property
    def offset(self) -> XYZ:
        x, y, z = self.stored.get(self.modes["system"], ZERO)
        return x + self.g92[0], y + self.g92[1], z + self.g92[2]

    def mode(self, block: Block, group: str) -> str:
        return block.codes.get(group) or self.modes[group]

    def scale(self, block: Block) -> float:
        return MM_PER_INCH if self.mode(block, "units") == "G20" else 1.0

    def check(self, block: Block) -> None:
        """Refuse a line before any of it takes effect."""
        once = block.codes.get("once")
        if once == "G4" and "P" not in block.values:
            raise Refused(28)
        if once in ("G10", "G92"):
            if not block.has_axes:
                raise Refused(26)
            if once == "G10" and block.values.get("L") != 20:
                raise Refused(20)
        elif block.has_axes and self.mode(block, "motion") == "G1" and block.values.get("F", self.feed) == 0:
            raise Refused(22)

    def target(self, block: Block) -> XYZ:
        """The machine position that the line's axis words name."""
        if block.codes.get("once") == "G53":
            base = ZERO
        else:
            base = self.position if self.mode(block, "distance") == "G91" else self.offset
        scale, values, here = self.scale(block), block.values, self.position
        x, y, z = (base[i] + values[axis] * scale if axis in values else here[i] for i, axis in enumerate("XYZ"))
        return x, y, z

    def set_modes(self, block: Block) -> None:
        self.modes.update(block.codes)
        self.modes.pop("once", None)
        if "F" in block.values:
            self.feed = block.values["F"] * self.scale(block)
        self.power = block.values.get("S", self.power)

    def set_offset(self, block: Block) -> None:
        """G92 or G10 L20: shift an offset so that the present position reads as the line says."""
        now, scale = self.offset, self.scale(block)
        shift = [
            self.position[i] - block.values[axis] * scale - now[i] if axis in block.values else 0.0
            for i, axis in enumerate("XYZ")
        ]
        system = self.modes["system"]
        x, y, z = self.g92 if block.codes["once"] == "G92" else self.stored.get(system, ZERO)
        moved = (x + shift[0], y + shift[1], z + shift[2])
        if block.codes["once"] == "G92":
            self.g92 = moved
        else:
            self.stored[system] = moved
