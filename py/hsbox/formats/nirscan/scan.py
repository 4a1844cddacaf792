"""A scan as the device sends it: header, config and raw ADC samples."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsbox.formats.nirscan import config as configs
from hsbox.formats.nirscan.config import ScanConfig
from hsbox.formats.nirscan.tpl import BlobError, Image, c_string, unpack

SCAN_SIZE = 3822
ADC_SLOTS = 864

Coefficients = tuple[float, float, float]

_HEAD = struct.Struct("<I20s7shhHHI3d3d8sHBBB")
_ADC_SIZE = 4 * ADC_SLOTS
_SIMPLE_SCAN = Image(
    "S(uc#cccccccjjvvu$(f#f#)c#vccccvc#c#vvcvvi#)",
    (20, 3, 3, 8, 8, 40, ADC_SLOTS),
    _HEAD.size + configs.SIMPLE_FIELDS_SIZE + _ADC_SIZE,
)
_SLEW_HEAD = Image("S(uc#cccccccjjvvu$(f#f#)c#vccc)", (20, 3, 3, 8), _HEAD.size)
_SLEW_ADC = Image("i#", (ADC_SLOTS,), _ADC_SIZE)
_SLEW_ADC_AT = _SLEW_HEAD.size + configs.SLEW_BLOB_SIZE
_CALIBRATION = Image("S(f#f#)", (3, 3), 48)
_CALIBRATION_FIELDS = struct.Struct("<6d")
_FIRST_COEFFICIENT = struct.calcsize("<I20s7shhHHI")


class Header(NamedTuple):
    """Temperatures are in hundredths of a degree Celsius, humidity in hundredths of a per cent."""

    scan_name: str
    date_time: tuple[int, ...]
    system_temp_hundredths: int
    detector_temp_hundredths: int
    humidity_hundredths: int
    lamp_pd: int
    scan_index: int
    shift_coeffs: Coefficients
    wavelength_coeffs: Coefficients
    serial: str
    adc_length: int
    black_first: int
    black_period: int
    pga: int  # the gain; 0 where the device did not know it


@dataclass(frozen=True, eq=False)
class Scan:
    header: Header
    config: ScanConfig
    adc: NDArray[np.int32]


def looks_like_scan(data: bytes) -> bool:
    return _SIMPLE_SCAN.starts(data) or _SLEW_HEAD.starts(data)


def parse_header(data: bytes) -> Header:
    """The header alone, which the first chunk of a scan holds."""
    if not looks_like_scan(data):
        raise BlobError("The data does not start like a NIRscan scan.")
    fields = unpack(_HEAD, data, _header_at(data))
    if fields[0] != 1:
        raise BlobError(f"The scan's header has version {fields[0]}, and only version 1 is known.")
    name, serial = c_string(fields[1]), c_string(fields[14])
    header = Header._make((name, tuple(fields[2]), *fields[3:8], fields[8:11], fields[11:14], serial, *fields[15:]))
    if header.adc_length > ADC_SLOTS:
        raise BlobError(f"The scan claims {header.adc_length} samples, and the device holds {ADC_SLOTS}.")
    return header


def samples_at(data: bytes) -> int:
    """Where the ADC samples start. Nothing after the last of them matters."""
    if _SIMPLE_SCAN.starts(data):
        return _SIMPLE_SCAN.size - _ADC_SIZE
    return _SLEW_ADC.body_at(data, _SLEW_ADC_AT)


def settings_bytes(data: bytes) -> bytes:
    """The part of a scan that is the same for all scans with one unit, config and gain."""
    return data[_header_at(data) + _FIRST_COEFFICIENT : samples_at(data)]


def parse_scan(data: bytes) -> Scan:
    """A whole scan, or one that ends after its last sample."""
    header = parse_header(data)
    if _SIMPLE_SCAN.starts(data):
        config = configs.parse_simple_fields(data, _header_at(data) + _HEAD.size)
    else:
        config = configs.parse_config(data, _SLEW_HEAD.size)
    return Scan(header, config, np.frombuffer(sample_bytes(data, header.adc_length), "<i4"))


def sample_bytes(data: bytes, count: int) -> bytes:
    start = samples_at(data)
    if len(data) < start + 4 * count:
        raise BlobError(f"The scan is cut short: {len(data)} of {start + 4 * count} bytes.")
    return data[start : start + 4 * count]


def encode_scan(scan: Scan) -> bytes:
    """The device's file for this scan."""
    h = scan.header
    head = _HEAD.pack(
        1, h.scan_name.encode(), bytes(h.date_time), *h[2:7], *h.shift_coeffs, *h.wavelength_coeffs,
        h.serial.encode(), *h[10:],
    )  # fmt: skip
    if scan.config.slew:
        start = _SLEW_HEAD.preamble + head + configs.encode_config(scan.config) + _SLEW_ADC.preamble
    else:
        start = _SIMPLE_SCAN.preamble + head + configs.encode_simple_fields(scan.config)
    return (start + scan.adc.astype("<i4").tobytes()).ljust(SCAN_SIZE, b"\0")


def parse_calibration(data: bytes) -> tuple[Coefficients, Coefficients]:
    """The shift and wavelength coefficients in the device's calibration blob."""
    a, b, c, c0, c1, c2 = unpack(_CALIBRATION_FIELDS, data, _CALIBRATION.body_at(data))
    return (a, b, c), (c0, c1, c2)


def encode_calibration(shift: Coefficients, wavelength: Coefficients) -> bytes:
    return _CALIBRATION.preamble + _CALIBRATION_FIELDS.pack(*shift, *wavelength)


def _header_at(data: bytes) -> int:
    return len((_SIMPLE_SCAN if _SIMPLE_SCAN.starts(data) else _SLEW_HEAD).preamble)
