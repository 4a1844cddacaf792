"""What the unit does with each command, pitfalls included, from power-up to power-down."""

import struct
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hsbox.clock import Clock
from hsbox.devices.nirscan import protocol
from hsbox.devices.nirscan.driver import GAINS
from hsbox.devices.nirscan.protocol import Command
from hsbox.formats.nirscan.config import Kind, ScanConfig, Section, parse_config
from hsbox.formats.nirscan.patterns import FRAME_S, MAX_PATTERNS, PATTERNS_PER_BLACK
from hsbox.formats.nirscan.scan import Header, Scan, encode_calibration, encode_scan
from hsbox.formats.nirscan.tpl import BlobError
from hsbox.physics.detector import FULL_SCALE
from hsbox.sim.nirscan.optics import BLACK_FIRST, BLACK_PERIOD, WAVELENGTH_COEFFICIENTS, Detector, Patterns
from hsbox.sim.world import World

Fault = Literal["failed", "stale", "saturated"]

SERIAL = "VIRTUAL"

_SHIFT_COEFFICIENTS = (0.0, 0.0, 0.0)
_FACTORY_CONFIG = ScanConfig("Column 1", (Section(Kind.COLUMN, 6, 900, 1700, 228),), repeats=6)
_VERSIONS = struct.pack("<7I", 0x020100, 0x010100, 0x02000000, 0x020003, 1, 3, 1)
_BOOT_S, _WARM_UP_S = 0.22, 0.625
_FIRST_SENSORS_S, _PIPELINE_S, _LAST_SENSORS_S = 0.015, 0.05, 0.03
_APPLY_S, _APPLY_PER_PATTERN_S = 0.1, 0.002  # assumed: we found no figure
_AUTO_GAIN_TARGET = 7549747
_SETUP_FAULT, _STREAM_FAULT = 0x02, 0x40
_LAMP_PHOTODIODE = 3780


class Refusal(Exception):
    """The command gets an error reply."""


@dataclass
class _Running:
    shown: Patterns
    first_pattern: float
    end: float
    owns_lamp: bool
    fault: Fault | None


class Firmware:
    def __init__(self, world: World, clock: Clock, detector: Detector, faults: deque[Fault], power_ups: int) -> None:
        self.deaf_until = 0.0  # the scan task outranks the USB task
        self.may_hibernate = True
        self.completed_scans = 0
        self._world, self._clock, self._detector, self._faults = world, clock, detector, faults
        self._shown = Patterns(_FACTORY_CONFIG)
        self._running: _Running | None = None
        self._bluetooth = self._scan_owns_lamp = True
        self._mirrors_powered = self._versions_read = False
        self._fixed_gain: int | None = None
        self._scan_fault = self._pga = self._lamp_pd = 0
        self._index = power_ups << 16
        self._adc = np.zeros(0, np.int32)
        self._detector_c = 0.0
        self._file = b""
        self._file_position = 0
        self._handlers: dict[Command, Callable[[bytes], bytes | None]] = {
            Command.VERSIONS: self._versions,
            Command.SERIAL: lambda _: SERIAL.encode().ljust(8, b"\0"),
            Command.MODEL: lambda _: b"Virtual Nano".ljust(16, b"\0"),
            Command.CALIBRATION: lambda _: encode_calibration(_SHIFT_COEFFICIENTS, WAVELENGTH_COEFFICIENTS) * 2,
            Command.STATUS: self._status,
            Command.ERRORS: self._errors,
            Command.CLEAR_ERRORS: lambda _: setattr(self, "_scan_fault", 0),
            Command.APPLY_CONFIG: self._apply,
            Command.GAIN: lambda p: setattr(self, "_fixed_gain", p[1] if p[0] else None),
            Command.SCAN_OWNS_LAMP: lambda p: setattr(self, "_scan_owns_lamp", bool(p[0])),
            Command.POWER: self._power,
            Command.ALLOW_HIBERNATION: lambda p: setattr(self, "may_hibernate", bool(p[0])),
            Command.BLUETOOTH: lambda p: setattr(self, "_bluetooth", bool(p[0])),
            Command.START_SCAN: self._start,
            Command.OPEN_FILE: self._open_file,
            Command.NEXT_CHUNK: self._next_chunk,
            Command.DETECTOR_SENSOR: lambda _: struct.pack("<2i", *[self._hundredths_now()] * 2),
            Command.BOARD_SENSOR: lambda _: struct.pack("<2i", self._hundredths_now(), 3000),
        }

    def execute(self, command: Command, parameters: bytes) -> bytes:
        if self._running is not None and self._clock.now() >= self._running.end:
            self._finish(self._running)
        return self._handlers[command](parameters.ljust(2, b"\0")) or b""

    def _versions(self, _: bytes) -> bytes:
        if not self._versions_read:  # the first call powers the mirror controller on and off
            self._versions_read = True
            self.deaf_until = self._clock.now() + _BOOT_S
            self._power(b"\0\0")
        return _VERSIONS

    def _status(self, _: bytes) -> bytes:
        scanning = self._running is not None
        return struct.pack("<I", 1 | protocol.SCANNING * scanning | protocol.BLUETOOTH_UP * self._bluetooth)

    def _errors(self, _: bytes) -> bytes:
        status = struct.pack("<IB15x", self._scan_fault != 0, self._scan_fault)
        self._file = status + self._file[len(status) :]
        return status

    def _apply(self, blob: bytes) -> bytes:
        try:
            shown = Patterns(parse_config(blob))
        except (BlobError, ZeroDivisionError) as error:
            raise Refusal from error
        if shown.count > MAX_PATTERNS or self._running is not None:
            raise Refusal
        self._shown = shown
        if shown.config.slew:
            self._count_scan()
        self.deaf_until = self._clock.now() + _APPLY_S + _APPLY_PER_PATTERN_S * shown.count
        return struct.pack("<i", shown.count)

    def _power(self, parameters: bytes) -> None:
        self._mirrors_powered = bool(parameters[0])
        if not parameters[0] or parameters[1]:  # "mirrors on, lamp off" leaves a lit lamp lit
            self._world.switch_lamp(self._mirrors_powered)

    def _start(self, _: bytes) -> None:
        if self._running is not None:
            raise Refusal
        lead_in = _FIRST_SENSORS_S
        if self._scan_owns_lamp:
            self._power(b"\1\1")
            lead_in = _BOOT_S + _WARM_UP_S
            if self._fixed_gain is None:
                lead_in += (self._shown.count // PATTERNS_PER_BLACK + 4) * FRAME_S
        first_pattern = self._clock.now() + lead_in + _PIPELINE_S
        end = first_pattern + self._shown.seconds + _LAST_SENSORS_S
        fault = self._faults.popleft() if self._faults else None
        self._running = _Running(self._shown, first_pattern, end, self._scan_owns_lamp, fault)

    def reply_time(self) -> float:
        """When a request that arrives now gets its turn."""
        return max(self.deaf_until, self._running.first_pattern if self._running else 0.0)

    def _finish(self, scan: _Running) -> None:
        """An aborted scan leaves the previous data readable, and the lamp as it was."""
        self._running = None
        gain = self._gain_for(scan)
        if scan.fault == "failed" or not self._mirrors_powered:
            self._flag(_STREAM_FAULT if self._mirrors_powered else _SETUP_FAULT)
        elif gain not in GAINS:
            self._flag(protocol.ADC_FAULT)
        elif scan.fault != "stale":
            self._store(scan, gain)

    def _gain_for(self, scan: _Running) -> int:
        if self._fixed_gain is not None:
            self._pga = self._fixed_gain
        elif scan.owns_lamp:
            peak = int(self._detector.measure(scan.shown, scan.first_pattern, 1)[0].max())
            self._pga = max((gain for gain in GAINS if 0 < gain * peak <= _AUTO_GAIN_TARGET), default=int(peak > 0))
        else:
            return self._pga or 1  # automatic gain does nothing while the host owns the lamp
        return self._pga

    def _store(self, scan: _Running, gain: int) -> None:
        self._adc, clipped = self._detector.measure(scan.shown, scan.first_pattern, gain)
        if scan.fault == "saturated":
            self._adc[::2], clipped = FULL_SCALE, True
        if clipped:
            self._flag(protocol.ADC_FAULT)
        self._lamp_pd = round(_LAMP_PHOTODIODE * self._world.lamp_output(scan.first_pattern))
        self._detector_c = self._world.detector_c(scan.end)
        self._count_scan()
        self.completed_scans += 1
        if scan.owns_lamp:
            self._power(b"\0\0")

    def _flag(self, code: int) -> None:
        self._scan_fault = self._scan_fault or code  # the first code stays until it is cleared

    def _count_scan(self) -> None:
        self._index = self._index & 0xFFFF0000 | (self._index + 1) & 0xFFFF

    def _hundredths_now(self) -> int:
        return round(100 * self._world.detector_c(self._clock.now()))

    def _open_file(self, parameters: bytes) -> bytes:
        """The last samples, labelled with the config that is in force now."""
        if parameters[:1] != protocol.SCAN_FILE:
            return b""
        config, hundredths = self._shown.config, round(100 * self._detector_c)
        header = Header(
            config.name[:19], (15, 3, 31, 2, 7, 0, 0), hundredths, hundredths, 3000, self._lamp_pd, self._index,
            _SHIFT_COEFFICIENTS, WAVELENGTH_COEFFICIENTS, SERIAL, len(self._adc), BLACK_FIRST, BLACK_PERIOD, self._pga,
        )  # fmt: skip
        self._file, self._file_position = encode_scan(Scan(header, config, self._adc)), 0
        return struct.pack("<I", len(self._file))

    def _next_chunk(self, _: bytes) -> bytes:
        start, self._file_position = self._file_position, self._file_position + protocol.MAX_BODY
        return self._file[start : self._file_position]
