"""A stand-in for the Picamera2 object, with the buffer formats, delays and rounding of a Pi 4 or Pi 5."""

from collections import deque
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hsbox.clock import Clock
from hsbox.physics.sensor import MONO, add_noise
from hsbox.sim.camera.bench import VirtualBench

FULL_WELL, READ_NOISE = 8000, 3  # electrons
FULL_SCALES_PER_S = 6.0  # for a signal of 1
HOT_PIXEL_SHARE = 5e-5
LINE_US = 15
CONTROL_DELAY_FRAMES = 4  # two in the sensor, and two queued buffers
BLACK_16_BIT = 4096
_SHORTEST_FRAME_S = 1 / 40


@dataclass
class _Request:
    """Like a completed request, it holds one of the camera's few buffers until it is released."""

    camera: "VirtualPicamera2"
    exposure_us: int
    gain: float

    def get_metadata(self) -> dict[str, Any]:
        return {"ExposureTime": self.exposure_us, "AnalogueGain": self.gain, "SensorBlackLevels": (BLACK_16_BIT,) * 4}

    def make_array(self, name: Literal["raw"]) -> NDArray[np.uint8]:
        return self.camera.expose(self.exposure_us / 1e6 * self.gain)

    def release(self) -> None:
        self.camera.buffers_held -= 1


@dataclass
class VirtualPicamera2:
    """The calls of Picamera2 that hsbox makes. Set `unplugged` and frames stop coming."""

    bench: VirtualBench
    clock: Clock
    board: Literal["pi4", "pi5"] = "pi5"
    bit_depth: Literal[10, 12] = 12
    unplugged: bool = False
    buffers_held: int = 0
    _started: bool = False
    _configuration: dict[str, Any] = field(default_factory=dict)
    _controls: dict[str, Any] = field(default_factory=dict)
    _under_way: deque[dict[str, Any]] = field(default_factory=deque)

    def __post_init__(self) -> None:
        self.camera_properties = {"Model": "virtual"}
        self.camera_controls = {"ExposureTime": (4 * LINE_US, 60_000_000, None), "AnalogueGain": (1.0, 16.0, None)}
        self._rng = np.random.default_rng([self.bench.seed, 1])
        fixed = np.random.default_rng(0)
        # The true black level is a little off the nominal one, and a few pixels leak.
        self._offset = 0.001 + 0.0002 * fixed.standard_normal(self.bench.shape, np.float32)
        self._dark_per_s = np.where(fixed.random(self.bench.shape) < HOT_PIXEL_SHARE, 2.0, 0.002).astype(np.float32)

    @property
    def sensor_modes(self) -> list[dict[str, Any]]:
        """The whole sensor and two crops. The listed Bayer order is the sensor's own, before mounting flips it."""
        rows, columns = self.bench.shape
        unpacked = f"{'R' if self.bench.pattern == MONO else 'SRGGB'}{self.bit_depth}"
        common = {"format": f"{unpacked}_CSI2P", "unpacked": unpacked, "bit_depth": self.bit_depth}
        sizes = [(columns // part, rows // part) for part in (4, 2, 1)]
        return [common | {"size": size, "crop_limits": (0, 0, *size)} for size in sizes]

    def create_still_configuration(self, **given: Any) -> dict[str, Any]:
        full = self.sensor_modes[-1]
        raw = {"format": full["format"], "size": full["size"]} | given.get("raw", {})
        upright = SimpleNamespace(hflip=False, vflip=False, transpose=False)
        return {"buffer_count": 1, "sensor": {}, "transform": upright} | given | {"raw": raw}

    def configure(self, configuration: dict[str, Any]) -> None:
        if self._started:
            raise RuntimeError("Camera must be stopped before configuring")
        asked = configuration["sensor"].get("output_size", configuration["raw"]["size"])
        size = min((mode["size"] for mode in self.sensor_modes), key=lambda size: abs(size[0] - asked[0]))
        name, bits = self._delivered_format(packed=configuration["raw"]["format"].endswith("_CSI2P"))
        stride = -(-size[0] * bits // 512) * 64
        raw = {"format": name, "size": size, "stride": stride}
        self._configuration = configuration | {"raw": raw, "sensor": {"output_size": size, "bit_depth": self.bit_depth}}
        self._controls = {"ExposureTime": 20_000, "AnalogueGain": 2.0}

    def camera_configuration(self) -> dict[str, Any]:
        return self._configuration

    def set_controls(self, controls: dict[str, Any]) -> None:
        if unknown := controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {unknown.pop()} is not advertised by libcamera")
        self._controls = self._controls | controls

    def start(self) -> None:
        self._started = True
        self._under_way = deque([self._controls] * CONTROL_DELAY_FRAMES)

    def stop(self) -> None:
        self._started = False

    close = stop

    def cancel_all_and_flush(self) -> None:
        """No capture is ever left waiting here."""

    def capture_request(self, wait: float, flush: bool) -> _Request:
        if self.unplugged or not self._started or self.buffers_held >= self._configuration["buffer_count"]:
            self.clock.sleep(wait)
            raise TimeoutError
        for _ in range(2 if flush else 1):  # flushing discards the frame that had already begun
            self._under_way.append(self._controls)
            controls = self._under_way.popleft()
            exposure_us = max(controls["ExposureTime"] // LINE_US, 4) * LINE_US
            self.clock.sleep(max(exposure_us / 1e6, _SHORTEST_FRAME_S))
        self.buffers_held += 1
        return _Request(self, exposure_us, controls["AnalogueGain"])

    def expose(self, exposure_s: float) -> NDArray[np.uint8]:
        """One raw buffer, (rows, stride), with rubbish in the padding."""
        raw = self._configuration["raw"]
        window = self.bench.window(raw["size"])
        level: NDArray[Any] = (
            self.bench.signal(raw["size"]) * FULL_SCALES_PER_S + self._dark_per_s[window]
        ) * exposure_s
        level = add_noise(level.astype(np.float32), self._rng, full_well=FULL_WELL, read_sigma=READ_NOISE / FULL_WELL)
        level += self._offset[window] + BLACK_16_BIT / 2**16
        counts = np.clip(np.rint(level * 2**self.bit_depth), 0, 2**self.bit_depth - 1).astype("<u2")
        rows = self._encode(counts, raw["format"])
        return np.pad(rows, ((0, 0), (0, raw["stride"] - rows.shape[1])), constant_values=0xA5)

    def _delivered_format(self, packed: bool) -> tuple[str, int]:
        """The format's name, and the bits that a pixel takes in it."""
        pattern = self.bench.pattern
        order = "R" if pattern == MONO else f"S{pattern}"
        if self.board == "pi5":
            return (f"{pattern.upper()}_PISP_COMP1", 8) if packed else (f"{order}16", 16)
        return (f"{order}{self.bit_depth}_CSI2P", self.bit_depth) if packed else (f"{order}{self.bit_depth}", 16)

    def _encode(self, counts: NDArray[np.uint16], name: str) -> NDArray[np.uint8]:
        spare = self.bit_depth - 8
        if name.endswith("_PISP_COMP1"):  # only its size and its loss are modelled
            return (counts >> spare).astype(np.uint8)
        if name.endswith("_CSI2P"):  # each pixel's high byte, then one byte of low bits with the first pixel lowest
            groups = counts.reshape(len(counts), -1, 8 // spare)
            low = ((groups % 2**spare) << np.arange(0, 8, spare)).sum(axis=2, keepdims=True)
            return np.concatenate([groups >> spare, low], axis=2).astype(np.uint8).reshape(len(counts), -1)
        words = counts << (16 - self.bit_depth) if self.board == "pi5" else counts
        return words.astype("<u2").view(np.uint8)
