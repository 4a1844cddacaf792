import sys

import numpy as np
import pytest

from hsbox.devices.camera.exposure import auto_expose, average, bright_level
from hsbox.devices.camera.picamera import PiCamera, _choose_mode, open_camera
from hsbox.errors import DeviceError
from hsbox.physics.light import Light
from hsbox.sim.camera.bench import VirtualBench
from hsbox.sim.camera.picamera import FULL_SCALES_PER_S, VirtualPicamera2
from hsbox.sim.clock import VirtualClock


def attached(pattern="BGGR", **options):
    """72 pixels do not fill a whole stride, so every row has padding."""
    device = VirtualPicamera2(VirtualBench(shape=(64, 72), pattern=pattern), VirtualClock(), **options)
    return device, PiCamera(device)


@pytest.mark.parametrize("board", ["pi4", "pi5"])
@pytest.mark.parametrize("bit_depth", [10, 12])
@pytest.mark.parametrize("pattern", ["BGGR", "mono"])
def test_frames_are_linear_and_alike_on_every_board(board, bit_depth, pattern):
    device, camera = attached(pattern, board=board, bit_depth=bit_depth)
    mode = camera.start()
    assert (mode.size, mode.pattern, mode.bit_depth) == ((72, 64), pattern, bit_depth)
    frame = camera.grab(0.003)
    expected = device.bench.signal(mode.size) * FULL_SCALES_PER_S * frame.exposure_s
    assert np.abs(frame.values - expected).mean() < 0.004
    assert not frame.saturated.any()
    assert camera.grab(8).saturated.mean() > 0.99
    assert device.buffers_held == 0


@pytest.mark.parametrize(("board", "default"), [("pi4", "SBGGR10_CSI2P"), ("pi5", "BGGR_PISP_COMP1")])
def test_a_packed_or_compressed_format_is_refused(board, default):
    device, camera = attached(board=board, bit_depth=10)
    ignoring_the_request = device.create_still_configuration()
    device.create_still_configuration = lambda **_: ignoring_the_request
    with pytest.raises(DeviceError, match=default):
        camera.start()


def test_the_virtual_pi4_packs_the_first_pixel_lowest():
    device, _ = attached(board="pi4", bit_depth=10)
    packed = device._encode(np.array([[0x3FD, 0x002, 0x007, 0x200]], np.uint16), "SBGGR10_CSI2P")
    assert packed.tolist() == [[0xFF, 0x00, 0x01, 0x80, 0b00_11_10_01]]


def test_frames_with_the_old_exposure_are_dropped_and_the_true_one_recorded():
    _, camera = attached()
    camera.grab(0.1)
    assert camera.grab(0.002).exposure_s == pytest.approx(0.001995)


def test_black_levels_follow_the_bayer_order(monkeypatch):
    device, camera = attached()
    device.bench.show(Light("dark"))
    metadata = {"ExposureTime": 1000, "AnalogueGain": 1.0, "SensorBlackLevels": (0, 4096, 4096, 4096)}
    monkeypatch.setattr("hsbox.sim.camera.picamera._Request.get_metadata", lambda _: metadata)
    cell = camera.grab(0.001).values[:2, :2]
    assert (cell > 0.05).tolist() == [[False, False], [False, True]]


def test_the_default_mode_is_the_widest_view_of_moderate_size():
    def mode(width, height, view):
        return {"size": (width, height), "crop_limits": (0, 0, *view), "bit_depth": 10, "unpacked": "SRGGB10"}

    imx219 = [mode(1640, 1232, (3280, 2464)), mode(1920, 1080, (1920, 1080)), mode(3280, 2464, (3280, 2464))]

    assert _choose_mode(imx219, None)["size"] == (1640, 1232)
    with pytest.raises(DeviceError, match="no 2028x1520 mode; it has 1640x1232"):
        _choose_mode(imx219, (2028, 1520))
    with pytest.raises(DeviceError, match="webcam"):
        _choose_mode([{"format": "MJPEG"}], None)


def test_a_silent_or_missing_camera_is_a_device_error(monkeypatch):
    device, camera = attached()
    camera.start()
    device.unplugged = True
    with pytest.raises(DeviceError, match="no frame"):
        camera.grab(0.01)
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(DeviceError, match="python3-picamera2"):
        open_camera()


@pytest.mark.parametrize("start_s", [1e-4, 0.01, 8])
def test_automatic_exposure_fills_the_range_without_clipping(start_s):
    frame = auto_expose(attached()[1], start_s, bool)
    assert 0.65 < bright_level(frame) < 0.9
    assert not frame.saturated.any()


def test_averaging_cuts_noise():
    _, camera = attached()

    def noise(count):
        first, second = (average(camera, camera.grab(0.01), count, bool) for _ in range(2))
        return (first.values - second.values).std()

    assert noise(16) == pytest.approx(noise(1) / 4, rel=0.15)
