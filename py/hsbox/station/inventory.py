"""Which devices are attached. Nothing is opened: opening a plotter's port reboots it, and can fire a laser."""

from pathlib import Path

import msgspec

from hsbox.config import Config
from hsbox.devices.grbl.link import choose_port
from hsbox.devices.nirscan.hid import attached_units
from hsbox.errors import HsboxError

_VIDEO_DEVICES = Path("/sys/class/video4linux")


class Device(msgspec.Struct, frozen=True):
    name: str
    found: bool
    detail: str  # where it is, or what is wrong and how to fix it


def attached_devices(config: Config) -> list[Device]:
    return [_plotter(config), _spectrometer(), _camera()]


def _plotter(config: Config) -> Device:
    try:
        port = choose_port(config.plotter.port)
    except HsboxError as error:
        return Device("plotter", False, str(error))
    if not Path(port).exists():
        return Device("plotter", False, f"{port} does not exist. Plug the plotter in, or correct plotter.port.")
    return Device("plotter", True, port)


def _spectrometer() -> Device:
    try:
        units = attached_units()
    except HsboxError as error:
        return Device("spectrometer", False, str(error))
    if not units:
        return Device("spectrometer", False, "No NIRscan Nano is connected. Plug it in, or press its wake button.")
    return Device("spectrometer", True, ", ".join(units))


def _camera() -> Device:
    """A sensor shows as a sub-device named after its chip, which is far quicker to read than starting libcamera."""
    names = (path.read_text().split() for path in _VIDEO_DEVICES.glob("v4l-subdev*/name"))
    sensors = [words[0] for words in names if words and words[0].startswith(("imx", "ov", "arducam"))]
    if not sensors:
        return Device("camera", False, "No camera is connected. With the power off, check its ribbon cable.")
    return Device("camera", True, ", ".join(sensors))
