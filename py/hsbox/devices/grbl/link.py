"""The byte pipe to a controller, and finding its port without opening anything."""

import errno
import os
import select
import time
from contextlib import suppress
from typing import NamedTuple, Protocol

import serial
from serial.tools import list_ports

from hsbox.devices.grbl.errors import PlotterError

BAUD = 115200

# These name a chip, not a plotter.
USB_SERIAL_CHIPS = {
    (0x1A86, 0x7523): "CH340",
    (0x1A86, 0x5523): "CH341",
    (0x1A86, 0x55D4): "CH9102",
    (0x2341, 0x0043): "Arduino Uno",
    (0x2341, 0x0042): "Arduino Mega",
    (0x0403, 0x6001): "FT232",
    (0x10C4, 0xEA60): "CP210x",
    (0x0483, 0x5740): "STM32",
    (0x16C0, 0x0483): "Teensy",
    (0x2E8A, 0x000A): "RP2040",
    (0x303A, 0x1001): "ESP32-S3",
}

_OPEN_REMEDIES = {
    errno.EACCES: "Add your user to the dialout group, then log in again.",
    errno.EAGAIN: "Close the program that is using it.",
    errno.EBUSY: "Close the program that is using it.",
}


class Link(Protocol):
    """A serial port or its stand-in. `read` and `write` raise OSError once the device is gone."""

    def open(self) -> None:
        """Open the port, which reboots most boards. Raises PlotterError if it cannot be opened."""

    def close(self) -> None:
        """Harmless when closed."""

    def write(self, data: bytes) -> None: ...

    def read(self, timeout: float) -> bytes:
        """Whatever has arrived, as soon as anything has; empty after `timeout` seconds."""

    def pulse_dtr(self) -> None:
        """Drop and raise DTR, for boards that stay in reset until then."""


class Port(NamedTuple):
    device: str
    description: str


def candidate_ports() -> list[Port]:
    """Ports with a chip that plotters use. Opens none: opening a port can fire an engraver's laser."""
    return sorted(
        Port(port.device, USB_SERIAL_CHIPS[port.vid, port.pid])
        for port in list_ports.comports()
        if port.vid is not None and port.pid is not None and (port.vid, port.pid) in USB_SERIAL_CHIPS
    )


def choose_port(configured: str | None) -> str:
    """The configured port, or else the only candidate."""
    if configured:
        return configured
    ports = candidate_ports()
    if len(ports) == 1:
        return ports[0].device
    if not ports:
        raise PlotterError(
            "No plotter is connected.",
            "Plug it in and switch it on, or set plotter.port in the config. To try hsbox without one, add --sim.",
        )
    listed = ", ".join(f"{port.device} ({port.description})" for port in ports)
    raise PlotterError(f"Several ports could be the plotter: {listed}.", "Set plotter.port in the config.")


class SerialLink:
    """A `Link` over pyserial. Its timeouts are in real seconds, so its driver needs the system clock."""

    def __init__(self, device: str) -> None:
        self._port = serial.Serial(baudrate=BAUD, timeout=0, write_timeout=1.0, exclusive=True)
        self._port.port = device

    def open(self) -> None:
        try:
            self._port.open()
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno else "not a serial port"
            remedy = _OPEN_REMEDIES.get(error.errno or 0, "Check the cable, the power and plotter.port in the config.")
            raise PlotterError(f"Cannot open the plotter's port {self._port.port}: {reason}.", remedy) from error

    def close(self) -> None:
        with suppress(OSError):
            self._port.close()

    def write(self, data: bytes) -> None:
        self._port.write(data)

    def read(self, timeout: float) -> bytes:
        # Setting pyserial's timeout would reconfigure the port on every read.
        ready, _, _ = select.select([self._port], [], [], timeout)
        return self._port.read(4096) if ready else b""

    def pulse_dtr(self) -> None:
        with suppress(OSError):  # not every port has the line
            self._port.dtr = False
            time.sleep(0.1)
            self._port.dtr = True
