"""The spectrometer as a scan uses it: lamp kept on, gain fixed, and every scan checked."""

import contextlib
import math
import struct
import threading
from typing import NamedTuple, Self

import msgspec

from hsbox.clock import Clock
from hsbox.devices.nirscan import protocol
from hsbox.devices.nirscan.channel import RECONNECT, Channel, Link
from hsbox.devices.nirscan.errors import CommandRefused, ScanFailed, SpectrometerLost
from hsbox.devices.nirscan.protocol import Command
from hsbox.errors import DeviceError, InputError
from hsbox.formats.nirscan.config import ScanConfig, check_config, encode_config
from hsbox.formats.nirscan.patterns import MAX_PATTERNS, frame_count, layout_of, measuring_seconds
from hsbox.formats.nirscan.scan import Header, parse_calibration, parse_header, parse_scan, samples_at
from hsbox.formats.nirscan.tpl import BlobError, c_string
from hsbox.physics.detector import FULL_SCALE

GAINS = (1, 2, 4, 8, 16, 32, 64)

_POWER_DOWN_S = 1.0
_WARM_UP_S = 0.625
_POLL_S = 0.001
_POLL_EARLIER_S = 0.01
_PATIENCE_S = 3.0


class Identity(msgspec.Struct, frozen=True):
    serial: str
    model: str
    firmware: str


class Reading(NamedTuple):
    raw: bytes  # the device's scan file, up to its last sample
    saturated: bool
    temperature_c: float  # the hotter of detector and board
    lamp_level: int  # the lamp's own photodiode; some units read a few dozen whatever the lamp does


class Spectrometer:
    """Use: `open`, `apply`, `lamp_on`, then `scan` (or `start`, `wait`, `read`) for each point, then `close`.

    One thread scans. Any thread may call `lamp_off`, `temperature_c` and `close`.
    """

    def __init__(self, link: Link, clock: Clock) -> None:
        self.identity: Identity | None = None
        self.lamp_lit = False
        self.lamp_in_doubt = False  # it was lit, and the unit has not confirmed that it is out
        self._channel = Channel(link)
        self._clock = clock
        self._lock = threading.RLock()
        self._coefficients = (0.0, 0.0, 0.0)
        self._config: ScanConfig | None = None
        self._patterns = 0
        self._gain = GAINS[-1]
        self._last_index: int | None = None
        self._started: float | None = None  # of a scan that has not been seen to end
        self._measuring_s = 0.0
        self._first_poll_s = 0.0

    def __enter__(self) -> Self:
        self.open()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open(self) -> Identity:
        """Connect, or connect again, and put out a lamp that an earlier program left lit."""
        with self._lock:
            self._config = self._started = None
            self._channel.open()
            try:
                self.lamp_off()
                self.identity = self._identify()
                self._channel.call(Command.ALLOW_HIBERNATION, b"\0")
                if self._status() & protocol.BLUETOOTH_UP:
                    self._channel.call(Command.BLUETOOTH, b"\0")
            except BaseException:
                self._channel.close()
                raise
            return self.identity

    def close(self, *, stay_awake: bool = False) -> None:
        """Put the lamp out and leave the unit as other software expects it. Never raises: see `lamp_in_doubt`.

        Left to itself the unit hibernates within ten minutes, and only its own button wakes it.
        """
        with self._lock:
            with contextlib.suppress(DeviceError):
                try:
                    self.lamp_off()
                except DeviceError:
                    self._channel.open()  # the link can die while the unit keeps its power, and its lamp
                    self.lamp_off()
                self._channel.call(Command.GAIN, b"\0\1")
                self._channel.call(Command.ALLOW_HIBERNATION, bytes([not stay_awake]))
            self._channel.close()

    def apply(self, config: ScanConfig) -> None:
        """Use this config. The unit writes its name to EEPROM, so one that is in force is not sent again."""
        with self._lock:
            if config == self._config:
                return
            check_config(config)
            layout = layout_of(config.sections, self._coefficients)
            if layout.pattern_count > MAX_PATTERNS:
                raise InputError(f"The config needs over {MAX_PATTERNS} patterns.", "Use fewer points.")
            self._let_scan_end()
            self._config = None  # a refusal can leave the unit with half of it
            reply = self._channel.call(Command.APPLY_CONFIG, encode_config(config), at_least=4)
            if (count := struct.unpack_from("<i", reply)[0]) != layout.pattern_count:
                raise CommandRefused(
                    f"The spectrometer made {count} patterns of a config that needs {layout.pattern_count}.",
                    "Its firmware is not one that hsbox can decode: try `--profile paper`.",
                )
            self._last_index = self._stored_index()
            self._channel.call(Command.CLEAR_ERRORS)
            self._config, self._patterns = config, layout.pattern_count
            self._first_poll_s = self._measuring_s = measuring_seconds(frame_count(config, layout), config.repeats)

    def lamp_on(self, gain: int) -> None:
        """Light the lamp, keep it lit, and wait until it is warm. It has no timeout."""
        with self._lock:
            if self.lamp_lit:
                self.set_gain(gain)
            else:
                self._power_up(gain, lamp=True)

    def lamp_off(self) -> None:
        with self._lock:
            self.lamp_lit = False
            with contextlib.suppress(DeviceError):  # nothing may keep us from cutting the power
                self._let_scan_end()
            with contextlib.suppress(DeviceError):
                self._channel.call(Command.SCAN_OWNS_LAMP, b"\1")
            self._channel.call(Command.POWER, b"\0\0")
            self.lamp_in_doubt = False

    def set_gain(self, gain: int) -> None:
        if gain not in GAINS:  # the unit would accept it, and then fail every scan
            raise InputError(f"There is no gain {gain}.", f"Use one of {GAINS}.")
        with self._lock:
            self._channel.call(Command.GAIN, bytes((1, gain)))
            self._gain = gain

    def temperature_c(self) -> float:
        """The hotter of detector and board, with the lamp on or off. NaN if both sensors have failed."""
        with self._lock:
            detector, board = map(self._channel.call, (Command.DETECTOR_SENSOR, Command.BOARD_SENSOR))
        fields = [field for reply, field in ((detector, detector[4:8]), (board, board[:4])) if len(reply) >= 8]
        return max((int.from_bytes(field, "little", signed=True) / 100 for field in fields), default=math.nan)

    def scan(self) -> Reading:
        self.start()
        self.wait()
        return self.read()

    def scan_dark(self) -> Reading:
        """One scan with the lamp off, at the last gain used: it holds only stray light. The lamp stays off."""
        with self._lock:
            try:
                self._power_up(self._gain, lamp=False)
                self._start()
                self.wait()
                return self.read()
            finally:
                self.lamp_off()

    def start(self) -> None:
        with self._lock:
            if not self.lamp_lit:  # the unit would light it for the scan, unasked
                raise ScanFailed("The lamp is off.", "Light it before scanning.")
            self._start()

    def wait(self) -> None:
        """Wait for the scan to end; the head may move then."""
        started = self._started
        if started is None:
            return
        self._clock.sleep(started + self._first_poll_s - self._clock.now())
        last_busy = None
        while True:
            asked_after = self._clock.now() - started
            if not self._status() & protocol.SCANNING:
                self._started = None
                self._learn_duration(last_busy)
                return
            last_busy = asked_after
            if last_busy > 3 * self._measuring_s + _PATIENCE_S:
                raise SpectrometerLost("The spectrometer never finished its scan.", RECONNECT)
            self._clock.sleep(_POLL_S)

    def read(self) -> Reading:
        """Fetch the scan that has ended. Raises `ScanFailed` unless it is new and whole."""
        with self._lock:
            errors = self._channel.call(Command.ERRORS, at_least=5)  # first, because it overwrites an open file
            if any(errors[:4]):
                self._channel.call(Command.CLEAR_ERRORS)
            fault = protocol.scan_fault(errors)
            try:
                header, raw = self._fetch()
            except BlobError as error:
                raise _failure(fault, "the spectrometer sent damaged data") from error
            stale, self._last_index = header.scan_index == self._last_index, header.scan_index
        if stale or fault & ~protocol.ADC_FAULT:
            raise _failure(fault, "the spectrometer sent the previous scan again")
        hottest = max(header.system_temp_hundredths, header.detector_temp_hundredths) / 100
        # Too little light can raise the same code as too much, so the samples have the last word.
        saturated = fault == protocol.ADC_FAULT and _near_full_scale(raw)
        return Reading(raw, saturated, hottest, header.lamp_pd)

    def _identify(self) -> Identity:
        version = self._channel.call(Command.VERSIONS, at_least=4)
        try:
            _, self._coefficients = parse_calibration(self._channel.call(Command.CALIBRATION))
        except BlobError as error:
            raise DeviceError("The spectrometer has no calibration.", "Restore it with TI's software.") from error
        model = "NIRscan Nano"
        with contextlib.suppress(CommandRefused):  # firmware before 2.1 has no model name
            model = c_string(self._channel.call(Command.MODEL)) or model
        serial = c_string(self._channel.call(Command.SERIAL))
        return Identity(serial, model, f"{version[2]}.{version[1]}.{version[0]}")

    def _power_up(self, gain: int, lamp: bool) -> None:
        self.lamp_off()
        self._clock.sleep(_POWER_DOWN_S)
        self._channel.call(Command.SCAN_OWNS_LAMP, b"\0")
        self.lamp_in_doubt = lamp
        try:
            self._channel.call(Command.POWER, bytes((1, lamp)))
            self.set_gain(gain)
            self._channel.call(Command.CLEAR_ERRORS)
            self._clock.sleep(_WARM_UP_S)
        except BaseException:
            with contextlib.suppress(DeviceError):
                self.lamp_off()
            raise
        self.lamp_lit = lamp

    def _start(self) -> None:
        if self._config is None:
            raise RuntimeError("apply a config before scanning")
        try:
            self._channel.call(Command.START_SCAN, b"\0")
        except CommandRefused as error:
            self._let_scan_end()
            raise ScanFailed("The spectrometer was already scanning.", "Keep off its scan button.") from error
        self._started = self._clock.now()

    def _learn_duration(self, last_busy_s: float | None) -> None:
        """Start polling just before the next scan should end: few polls, and no time lost on any firmware."""
        earlier = max(self._first_poll_s - _POLL_EARLIER_S, self._measuring_s)
        self._first_poll_s = earlier if last_busy_s is None else last_busy_s

    def _let_scan_end(self) -> None:
        """No command aborts a scan, and cutting the power in one is undocumented. Ours are short."""
        give_up = self._clock.now() + _PATIENCE_S
        with contextlib.suppress(CommandRefused):
            while self._status() & protocol.SCANNING and self._clock.now() < give_up:
                self._clock.sleep(0.02)

    def _status(self) -> int:
        with self._lock:
            return self._channel.call(Command.STATUS, at_least=4)[0]

    def _first_chunk(self) -> bytes:
        self._channel.call(Command.OPEN_FILE, protocol.SCAN_FILE)
        return self._channel.call(Command.NEXT_CHUNK)

    def _stored_index(self) -> int | None:
        try:
            return parse_header(self._first_chunk()).scan_index
        except (BlobError, CommandRefused):  # no scan since power-up
            return None

    def _fetch(self) -> tuple[Header, bytes]:
        """Read only as far as the last sample; the rest of the file is padding."""
        raw = self._first_chunk()
        header = parse_header(raw)
        size = samples_at(raw) + 4 * header.adc_length
        while len(raw) < size:
            if not (chunk := self._channel.call(Command.NEXT_CHUNK)):
                raise BlobError("It is cut short.")
            raw += chunk
        sections = parse_scan(raw).config.sections
        if self._config is None or sections != self._config.sections or header.adc_length < self._patterns:
            raise BlobError("It does not fit the config.")
        return header, raw[:size]


def _failure(fault: int, symptom: str) -> ScanFailed:
    return ScanFailed(
        f"A scan failed: {protocol.describe_fault(fault) or symptom}.",
        "If it keeps happening, switch the spectrometer off and on.",
    )


def _near_full_scale(raw: bytes) -> bool:
    """Whether any repeat can have clipped: samples are means over the repeats."""
    scan = parse_scan(raw)
    return int(scan.adc.max()) * scan.config.repeats > FULL_SCALE // 2
