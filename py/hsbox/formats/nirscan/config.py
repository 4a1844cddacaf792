"""Scan configs: which mirror patterns the device shows, for how long and how often."""

import struct
from enum import IntEnum

import msgspec

from hsbox.formats.nirscan.tpl import BlobError, Image, c_string, unpack

EXPOSURES_US = (635, 1270, 2450, 5080, 15240, 30480, 60960)  # by exposure code
MAX_SECTIONS = 5

_SLEW = 2
_ID = struct.Struct("<BH8s40s")
_SIMPLE = struct.Struct("<HHBHH")
_SLEW_COUNTS = struct.Struct("<HB")
_SECTION = struct.Struct("<BBHHHH")

SIMPLE_FIELDS_SIZE = _ID.size + _SIMPLE.size
_SIMPLE_IMAGE = Image("S(cvc#c#vvcvv)", (8, 40), SIMPLE_FIELDS_SIZE)
_SLEW_HEAD = Image("S(cvc#c#vc)", (8, 40), _ID.size + _SLEW_COUNTS.size)
_SLEW_SECTIONS = Image("S(ccvvvv)#", (MAX_SECTIONS,), MAX_SECTIONS * _SECTION.size)
SLEW_BLOB_SIZE = _SLEW_HEAD.size + _SLEW_SECTIONS.size


class Kind(IntEnum):
    COLUMN = 0
    HADAMARD = 1


class Section(msgspec.Struct, frozen=True):
    """Evenly spaced points, each `width_px` mirror columns wide. `exposure` is an index into `EXPOSURES_US`."""

    kind: Kind
    width_px: int
    start_nm: int
    end_nm: int
    points: int
    exposure: int = 0


class ScanConfig(msgspec.Struct, frozen=True):
    """A Slew config has up to five sections; any other has one, at the shortest exposure."""

    name: str
    sections: tuple[Section, ...]
    repeats: int = 1
    slew: bool = False
    index: int = 1  # the firmware garbles scans whose index has 2 as its low byte
    serial: str = ""

    @property
    def scan_type(self) -> int:
        return _SLEW if self.slew else int(self.sections[0].kind)


def paper_config(repeats: int = 3) -> ScanConfig:
    """The settings of the prototype of Jiang et al. 2022."""
    return ScanConfig("hsbox paper", (Section(Kind.HADAMARD, 6, 900, 1700, 228),), repeats)


def check_config(config: ScanConfig) -> None:
    """Refuse what the device cannot do. Its firmware checks little of this itself."""
    problems = {
        "it needs 1 to 5 sections": not 1 <= len(config.sections) <= MAX_SECTIONS,
        "repeats must be 1 to 256": not 1 <= config.repeats <= 256,  # more can overflow the device's sums
        "the index must be below 65536, with a low byte other than 2": not 0 <= config.index < 65536
        or config.index % 256 == 2,
        "widths must be 2 to 52 columns": any(not 2 <= s.width_px <= 52 for s in config.sections),
        "wavelengths must rise within 900 to 1700 nm": any(
            not 900 <= s.start_nm <= s.end_nm <= 1700 for s in config.sections
        ),
        "a section needs 1 to 624 points": any(not 1 <= s.points <= 624 for s in config.sections),
        "exposure codes must be 0 to 6": any(not 0 <= s.exposure < len(EXPOSURES_US) for s in config.sections),
        "only a Slew config has several sections or a longer exposure": not config.slew
        and [s.exposure for s in config.sections] != [0],
    }
    for problem, found in problems.items():
        if found:
            raise BlobError(f"The scan config {config.name!r} is invalid: {problem}.", "Correct the config.")


def encode_config(config: ScanConfig) -> bytes:
    """The blob that the device takes."""
    if not config.slew:
        return _SIMPLE_IMAGE.preamble + encode_simple_fields(config)
    sections = b"".join(
        _SECTION.pack(s.kind, s.width_px, s.start_nm, s.end_nm, s.points, s.exposure) for s in config.sections
    )
    head = _encode_id(config) + _SLEW_COUNTS.pack(config.repeats, len(config.sections))
    return _SLEW_HEAD.preamble + head + _SLEW_SECTIONS.preamble + sections.ljust(MAX_SECTIONS * _SECTION.size, b"\0")


def parse_config(data: bytes, offset: int = 0) -> ScanConfig:
    """The config in a blob of either kind."""
    if _SIMPLE_IMAGE.starts(data, offset):
        return parse_simple_fields(data, _SIMPLE_IMAGE.body_at(data, offset))
    head = _SLEW_HEAD.body_at(data, offset)
    _, index, serial, name = unpack(_ID, data, head)
    repeats, count = unpack(_SLEW_COUNTS, data, head + _ID.size)
    if not 1 <= count <= MAX_SECTIONS:
        raise BlobError(f"The scan config claims {count} sections.")
    first = _SLEW_SECTIONS.body_at(data, offset + _SLEW_HEAD.size)
    sections = tuple(_section(*unpack(_SECTION, data, first + i * _SECTION.size)) for i in range(count))
    return ScanConfig(c_string(name), sections, repeats, True, index, c_string(serial))


def encode_simple_fields(config: ScanConfig) -> bytes:
    """The fields of a Column or Hadamard config, as both its blob and its scans hold them."""
    s = config.sections[0]
    return _encode_id(config) + _SIMPLE.pack(s.start_nm, s.end_nm, s.width_px, s.points, config.repeats)


def parse_simple_fields(data: bytes, offset: int) -> ScanConfig:
    kind, index, serial, name = unpack(_ID, data, offset)
    start_nm, end_nm, width_px, points, repeats = unpack(_SIMPLE, data, offset + _ID.size)
    section = _section(kind, width_px, start_nm, end_nm, points, 0)
    return ScanConfig(c_string(name), (section,), repeats, False, index, c_string(serial))


def _encode_id(config: ScanConfig) -> bytes:
    serial, name = (text.encode("ascii", "replace") for text in (config.serial[:7], config.name[:39]))
    return _ID.pack(config.scan_type, config.index, serial, name)


def _section(kind: int, width_px: int, start_nm: int, end_nm: int, points: int, exposure: int) -> Section:
    if kind > Kind.HADAMARD or exposure >= len(EXPOSURES_US):
        raise BlobError(f"The scan config has an unknown type ({kind}) or exposure ({exposure}).")
    return Section(Kind(kind), width_px, start_nm, end_nm, points, exposure)
