"""Linear raw frames from Picamera2, on a Raspberry Pi 4 or 5."""

import contextlib
import os
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from hsbox.errors import DeviceError
from hsbox.physics.frame import CameraMode, Frame, raw_frame
from hsbox.physics.sensor import MONO

DEFAULT_MAX_PIXELS = 4_000_000  # also avoids the IMX708's full size, which the sensor re-mosaics
LONGEST_EXPOSURE_S = 8.0
LENS_DIOPTRES = 10.0  # a motorised lens is held at 10 cm
_SETTLING_FRAMES = 12  # the sensor's delay and the queued buffers come to about five
_UNPACKED_FORMAT = re.compile(r"(?:S(RGGB|GRBG|GBRG|BGGR)|R)(10|12|14|16)")
_CHECK_CAMERA = (
    "Check the ribbon cable with the power off, close other camera programs, and try `rpicam-hello --list-cameras`."
)


def _library() -> Any:
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:ERROR")
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError) as error:  # ValueError: built for another numpy
        raise DeviceError(
            f"There is no camera, because Picamera2 does not load: {error}.",
            "Run `sudo apt install --no-install-recommends python3-picamera2`, and use a virtual environment made with "
            "--system-site-packages that keeps the system's numpy. To try hsbox without a camera, add --sim.",
        ) from error
    return Picamera2


@contextlib.contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, OSError, IndexError) as error:
        raise DeviceError(f"The camera failed: {str(error).rstrip('.')}.", _CHECK_CAMERA) from error


def open_camera(index: int = 0) -> "PiCamera":
    """The attached camera with this number."""
    with _faults():
        return PiCamera(_library()(index))


class PiCamera:
    """A `Camera` on top of a Picamera2 object, at the lowest analogue gain."""

    def __init__(self, picamera2: Any) -> None:
        self._device = picamera2
        self._mode: CameraMode | None = None
        self._shift = 0
        self._gain = 1.0
        self._asked_us = 0

    def start(self, size: tuple[int, int] | None = None) -> CameraMode:
        with _faults():
            self._device.stop()
            chosen = _choose_mode(self._device.sensor_modes, size)
            # Left to itself a Pi 5 compresses raw frames with loss, and either Pi may pick another sensor mode.
            configuration = self._device.create_still_configuration(
                main={"size": (320, 240), "format": "YUV420"},
                raw={"size": chosen["size"], "format": chosen["unpacked"]},
                sensor={"output_size": chosen["size"], "bit_depth": chosen["bit_depth"]},
                buffer_count=2,
            )
            self._device.configure(configuration)
            self._mode = self._configured_mode()
            controls = self._device.camera_controls
            self._gain, self._asked_us = max(float(controls["AnalogueGain"][0]), 1.0), 10_000
            manual = {"ExposureTime": self._asked_us, "AnalogueGain": self._gain}
            if "AfMode" in controls:
                manual |= {"AfMode": 0, "LensPosition": LENS_DIOPTRES}
            self._device.set_controls(manual)
            self._device.start()
        return self._mode

    @property
    def exposure_limits_s(self) -> tuple[float, float]:
        shortest_us, longest_us, _ = self._device.camera_controls["ExposureTime"]
        longest_s = min(longest_us / 1e6 or LONGEST_EXPOSURE_S, LONGEST_EXPOSURE_S)  # 0 stands for no limit
        return max(shortest_us, 1) / 1e6 * self._gain, longest_s * self._gain

    def grab(self, exposure_s: float) -> Frame:
        mode = self._mode or self.start()
        wanted_us = round(float(np.clip(exposure_s, *self.exposure_limits_s)) / self._gain * 1e6)
        # Frames already under way keep the old exposure.
        timeout_s = 5 + 4 * max(wanted_us, self._asked_us) / 1e6
        with _faults():
            if wanted_us != self._asked_us:
                self._device.set_controls({"ExposureTime": wanted_us})
                self._asked_us = wanted_us
            for _ in range(_SETTLING_FRAMES):
                with self._request(timeout_s) as request:
                    metadata = request.get_metadata()
                    # Exposure comes in whole sensor lines, of up to about 50 microseconds.
                    if abs(metadata["ExposureTime"] - wanted_us) <= 50 + 0.01 * wanted_us:
                        return self._decode(request.make_array("raw"), metadata, mode)
        raise DeviceError(
            f"The camera stays at an exposure of {metadata['ExposureTime']} microseconds instead of {wanted_us}.",
            "Use more light if that is its longest exposure; otherwise update Picamera2 with apt.",
        )

    def close(self) -> None:
        self._mode = None
        self._device.close()

    @contextlib.contextmanager
    def _request(self, timeout_s: float) -> Iterator[Any]:
        try:
            request = self._device.capture_request(wait=timeout_s, flush=True)
        except TimeoutError as error:
            self._device.cancel_all_and_flush()  # or stopping would queue behind the capture for ever
            raise DeviceError(f"The camera sent no frame in {timeout_s:.0f} s.", _CHECK_CAMERA) from error
        try:
            yield request
        finally:
            request.release()

    def _configured_mode(self) -> CameraMode:
        """What the camera really set up, which need not be what was asked for."""
        configured = self._device.camera_configuration()
        layout = _UNPACKED_FORMAT.fullmatch(configured["raw"]["format"])
        if layout is None:
            raise DeviceError(
                f"The camera gives {configured['raw']['format']} frames, which are packed or compressed.",
                "Update Picamera2 and libcamera with apt.",
            )
        depth, transform = configured["sensor"]["bit_depth"], configured["transform"]
        self._shift = int(layout[2]) - depth  # a Pi 5 puts the counts in the high bits
        flips = "+".join(name for name in ("hflip", "vflip", "transpose") if getattr(transform, name)) or "none"
        width, height = configured["raw"]["size"]
        return CameraMode(width, height, layout[1] or MONO, self._device.camera_properties["Model"], depth, flips)

    def _decode(self, buffer: Any, metadata: dict[str, Any], mode: CameraMode) -> Frame:
        assert mode.bit_depth is not None
        counts = buffer.view("<u2")[:, : mode.width] >> self._shift
        # The levels come as R, Gr, Gb, B on a 16-bit scale; flipping the 2 x 2 cell puts red where the mode has it.
        black = np.array(metadata["SensorBlackLevels"], np.float32).reshape(2, 2) / 2 ** (16 - mode.bit_depth)
        black = np.roll(black, divmod(max((mode.pattern or "").find("R"), 0), 2), (0, 1))
        exposure_s = metadata["ExposureTime"] / 1e6 * metadata["AnalogueGain"]
        return raw_frame(counts, black, 2**mode.bit_depth - 1, mode, exposure_s)


def _choose_mode(listed: list[dict[str, Any]], size: tuple[int, int] | None) -> dict[str, Any]:
    """The deepest mode of this size; or else the widest view, and then the most pixels, within the default limit."""
    modes = [mode for mode in listed if mode.get("bit_depth", 0) >= 10]
    if not modes:
        raise DeviceError("This camera gives no raw frames.", "Use a Raspberry Pi camera module, not a USB webcam.")
    fitting = [mode for mode in modes if size is None or tuple(mode["size"]) == tuple(size)]
    if size is not None and not fitting:
        sizes = ", ".join(dict.fromkeys("{}x{}".format(*mode["size"]) for mode in modes))
        raise DeviceError(
            f"This camera has no {size[0]}x{size[1]} mode; it has {sizes}.",
            "Attach the camera that was calibrated, or calibrate this one in one of its modes.",
        )

    def merit(mode: dict[str, Any]) -> tuple[bool, int, int, int]:
        pixels, (_, _, view_width, view_height) = mode["size"][0] * mode["size"][1], mode["crop_limits"]
        return pixels <= DEFAULT_MAX_PIXELS, view_width * view_height, pixels, mode["bit_depth"]

    return max(fitting, key=merit)
