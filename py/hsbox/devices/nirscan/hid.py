"""The USB link to a real unit, through hidapi."""

import contextlib
import importlib
import os
import sys
from typing import Any

from hsbox.devices.nirscan.channel import RECONNECT, Channel
from hsbox.devices.nirscan.errors import SpectrometerLost
from hsbox.devices.nirscan.protocol import REPORT_SIZE, Command
from hsbox.errors import DeviceError
from hsbox.formats.nirscan.tpl import c_string

VENDOR_ID, PRODUCT_ID = 0x0451, 0x4200


def attached_units() -> list[str]:
    """The device paths of the attached units. Nothing is opened."""
    return sorted({os.fsdecode(unit["path"]) for unit in _hidapi().enumerate(VENDOR_ID, PRODUCT_ID)})


class HidLink:
    """The link to the unit with this serial number, or else to the only one. Each `open` looks for it anew."""

    def __init__(self, serial: str = "") -> None:
        self._serial = serial
        self._device: Any = None

    def open(self) -> None:
        self._device = _open_path(self._find())

    def close(self) -> None:
        device, self._device = self._device, None
        if device is not None:
            with contextlib.suppress(OSError):
                device.close()

    def write(self, report: bytes) -> None:
        if self._opened().write(b"\0" + report) < 0:  # hidapi takes the first byte for a report ID
            raise OSError("write error")

    def read(self, timeout_s: float) -> bytes:
        return bytes(self._opened().read(REPORT_SIZE, max(round(timeout_s * 1000), 1)))  # 0 would wait for ever

    def _opened(self) -> Any:
        if self._device is None:
            raise OSError("not open")
        return self._device

    def _find(self) -> str:
        paths = attached_units()
        if not paths:
            raise SpectrometerLost("No NIRscan Nano is attached.", f"{RECONNECT} To try hsbox without one, add --sim.")
        if len(paths) == 1 and not self._serial:
            return paths[0]
        units = {_ask_serial(path): path for path in paths}
        if self._serial not in units:
            raise SpectrometerLost(
                f"The attached spectrometers are {', '.join(units)}, and the config names {self._serial or 'none'}.",
                "Set `serial` under [spectrometer] in the config to one of them.",
            )
        return units[self._serial]


class _PathLink(HidLink):
    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = path

    def _find(self) -> str:
        return self._path


def _ask_serial(path: str) -> str:
    """Every unit has the same USB serial string, so each must be asked for its own."""
    channel = Channel(_PathLink(path))
    try:
        channel.open()
        return c_string(channel.call(Command.SERIAL))
    except DeviceError:
        return f"an unreachable one at {path}"
    finally:
        channel.close()


def _open_path(path: str) -> Any:
    device = _hidapi().device()
    try:
        device.open_path(os.fsencode(path))
    except OSError as error:
        raise SpectrometerLost(
            f"The spectrometer at {path} cannot be opened ({error}).",
            "Close other programs that use it, and run `hsbox doctor` to check the udev rules and your groups.",
        ) from error
    return device


def _hidapi() -> Any:
    # On Linux, hidraw leaves the kernel's driver attached and lists devices without opening them.
    return importlib.import_module("hidraw" if sys.platform == "linux" else "hid")
