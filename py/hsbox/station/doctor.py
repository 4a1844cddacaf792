"""Checks of the box that open no device: config, station, permissions, models, disk and power."""

import contextlib
import importlib.util
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from hsbox.config import SERVICE_HOME, Config, Home
from hsbox.errors import HsboxError, explain
from hsbox.inference import SHIPPED_MODELS, open_model
from hsbox.station import usb
from hsbox.station.button_pins import gpio_chips
from hsbox.station.client import Client
from hsbox.station.inventory import Device, attached_devices
from hsbox.station.messages import Look

_LOW_DISK_BYTES = 2 * 10**9  # a full-size photograph's cube
_FULL_DISK_BYTES = 10**8
_INSTALL = "run firmware-configs/install.sh"
_PORT_GRABBERS = ("ModemManager", "brltty")
_UNDER_VOLTAGE, _OVERHEATED = 0x10001, 0x80008  # now, or since boot

PROC = Path("/proc")


class Finding(msgspec.Struct, frozen=True):
    name: str
    level: Literal["ok", "warning", "problem"]
    detail: str  # unless all is well, it ends with the fix


def examine(home: Home) -> list[Finding]:
    """Every check. One that fails does not hide the others."""
    try:
        config = home.load_config()
        findings = [Finding("config", "ok", str(home.config_file) if home.config_file.exists() else "defaults")]
    except (HsboxError, OSError) as error:
        config, findings = Config(), [Finding("config", "problem", str(explain(error)))]
    checks = {
        "station": _station(home),
        "disk": _disk(home),
        "devices": _devices(home, config),
        "serial port": _port_grabbers(),
        "button": _button(home, config),
        "usb stick": _stick(),
        "models": _models(),
        "power": _power(),
    }
    for name, check in checks.items():
        try:
            findings.extend(check)
        except (HsboxError, OSError) as error:
            findings.append(Finding(name, "problem", str(explain(error))))
    return findings


def _station(home: Home) -> Iterator[Finding]:
    client = Client.connect(home)
    if client is not None:
        with client:
            yield Finding("station", "ok", f"running as process {client.send(Look()).pid}")
    elif home.root == SERVICE_HOME:
        yield Finding("station", "problem", "The service is not running. Run `sudo systemctl start hsbox`.")
    else:
        yield Finding("station", "ok", "starts when a command needs it")


def _disk(home: Home) -> Iterator[Finding]:
    folder = next(path for path in (home.runs, *home.runs.parents) if os.path.exists(path))  # noqa: PTH110 (never raises)
    free = shutil.disk_usage(folder).free
    room = f"{free / 1e9:.1f} GB free in {folder}"
    if not os.access(folder, os.W_OK | os.X_OK):
        yield Finding(
            "disk", "problem", f"You cannot write to {folder}. Join its group, or set HSBOX_HOME to a folder of yours."
        )
    elif free < _LOW_DISK_BYTES:
        level: Literal["problem", "warning"] = "problem" if free < _FULL_DISK_BYTES else "warning"
        yield Finding("disk", level, f"Only {room}. Export old runs and delete them.")
    else:
        yield Finding("disk", "ok", room)


def _devices(home: Home, config: Config) -> Iterator[Finding]:
    """A box may be built for one way of seeing only: missing devices are a problem only if neither way works."""
    devices = attached_devices(config)
    found = {device.name for device in devices if device.found}
    usable = "camera" in found or {"plotter", "spectrometer"} <= found
    for device in devices:
        if not device.found:
            yield Finding(device.name, "warning" if usable else "problem", device.detail)
        elif obstacle := _obstacle(home, device):
            yield Finding(device.name, "problem", obstacle)
        else:
            yield Finding(device.name, "ok", device.detail)


def _obstacle(home: Home, device: Device) -> str | None:
    if device.name != "camera":
        group = "dialout" if device.name == "plotter" else "plugdev"
        return _no_access(home, [Path(node) for node in device.detail.split(", ")], group)
    if importlib.util.find_spec("picamera2") is None:
        return f"Picamera2 is missing: {_INSTALL}, which takes it from apt."
    return _no_access(home, list(Path("/dev").glob("media[0-9]*")), "video")


def _no_access(home: Home, nodes: list[Path], group: str) -> str | None:
    """Whoever runs the station must be able to open the nodes. The service does so as a member of `group`."""
    for node in filter(Path.exists, nodes):
        if home.root == SERVICE_HOME:
            if node.stat().st_mode & 0o060 != 0o060 or node.group() != group:
                return f"The service may not open {node}, which is closed to the group {group}: {_INSTALL} and replug."
        elif not os.access(node, os.R_OK | os.W_OK):
            return (
                f"You may not open {node}. Run `sudo adduser $USER {group}` and log in again; "
                "if that fails, copy firmware-configs/udev/60-hsbox.rules to /etc/udev/rules.d/."
            )
    return None


def _port_grabbers() -> Iterator[Finding]:
    running = set()
    for path in PROC.glob("[0-9]*/comm"):
        with contextlib.suppress(OSError):  # it has just ended
            running.add(path.read_bytes().strip())
    for name in _PORT_GRABBERS:
        if name.encode() in running:
            fix = f"If the plotter stalls or vanishes, run `sudo apt remove {name.lower()}`."
            yield Finding("serial port", "warning", f"{name} is running and can seize USB serial ports. {fix}")


def _button(home: Home, config: Config) -> Iterator[Finding]:
    pins, chips = config.button, gpio_chips()
    if pins.pin == pins.led_pin:
        yield Finding("button", "problem", "The button and the LED share a pin. Change button.pin or button.led_pin.")
    elif not chips:
        yield Finding("button", "ok", "this computer has no GPIO pins")
    elif importlib.util.find_spec("lgpio") is None:
        yield Finding("button", "warning", f"lgpio is missing, so the button and the LED are off. On a Pi, {_INSTALL}.")
    elif obstacle := _no_access(home, chips, "gpio"):
        yield Finding("button", "warning", obstacle)
    else:
        yield Finding("button", "ok", f"GPIO {pins.pin}, LED on GPIO {pins.led_pin}")


def _stick() -> Iterator[Finding]:
    if not (shutil.which("udisksctl") and shutil.which("lsblk")):
        yield Finding("usb stick", "warning", "`hsbox export --usb` needs udisks. Run `sudo apt install udisks2`.")
    else:
        yield Finding("usb stick", "ok", ", ".join(stick.name for stick in usb.find_sticks()) or "none inserted")


def _models() -> Iterator[Finding]:
    paths = sorted(SHIPPED_MODELS.glob("*.onnx"))
    if not paths:
        yield Finding("models", "problem", f"There are none in {SHIPPED_MODELS}. Reinstall hsbox.")
    for path in paths:
        try:
            open_model(path, threads=1)
            yield Finding("model", "ok", f"{path.stem} loads")
        except HsboxError as error:
            yield Finding("model", "problem", str(error))


def _power() -> Iterator[Finding]:
    """Only a Raspberry Pi can tell."""
    if not shutil.which("vcgencmd"):
        return
    answer = subprocess.run(["vcgencmd", "get_throttled"], capture_output=True, text=True).stdout
    if not answer.startswith("throttled=0x"):
        return
    flags = int(answer.partition("=")[2], 16)
    if flags & _UNDER_VOLTAGE:
        yield Finding(
            "power", "problem", "The Pi has been short of power. Use its official supply and a powered USB hub."
        )
    if flags & _OVERHEATED:
        yield Finding("power", "warning", "The Pi has been slowed by heat. Fit a fan or a heat sink.")
    if not flags & (_UNDER_VOLTAGE | _OVERHEATED):
        yield Finding("power", "ok", "no under-voltage or overheating since boot")
