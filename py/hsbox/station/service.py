"""The life of a station process: start, supervision, and a safe end."""

import contextlib
import logging
import math
import os
import signal
import socket
import threading
import time
from collections.abc import Callable

from hsbox.config import Home
from hsbox.errors import DeviceError
from hsbox.station.core import Station
from hsbox.station.rig import Rig
from hsbox.station.server import Server, sole_station

LAMP_STALL_S = 15.0  # longer than any wait of a healthy job between signs of life
_HUNG_S = 600.0  # after this, systemd's watchdog may restart the service
_FIRST_CLIENT_S = 30.0
_TICK_S = 1.0
_TEND_INTERVAL_S = 20.0
_STOP_PATIENCE_S = 20.0
_log = logging.getLogger(__name__)

Attachment = Callable[[Station], contextlib.AbstractContextManager[object]]


def serve(home: Home, *, leave_when_idle: bool = False, attachment: Attachment | None = None) -> None:
    """Run a station until a signal ends it or, if it was started on demand, until nobody needs it."""
    idle_s = home.load_config().station.idle_minutes * 60
    station = Station(home)
    with sole_station(home), Server(station) as server, contextlib.ExitStack() as cleanup:
        ending = _listen_for_signals()
        cleanup.callback(station.close, _STOP_PATIENCE_S)
        cleanup.callback(server.remove_socket)
        if attachment is not None:
            cleanup.enter_context(attachment(station))
        threading.Thread(target=server.serve_forever, args=(None,), daemon=True).start()
        _notify_systemd("READY=1")
        needed_at, tended_at = time.monotonic(), -math.inf
        met_a_client = False
        while not ending:
            if server.client_left.wait(_TICK_S):
                server.client_left.clear()
                met_a_client = True
            supervise(station)
            if time.monotonic() - tended_at > _TEND_INTERVAL_S:
                station.tend(always=not leave_when_idle)
                tended_at = time.monotonic()
            if server.needed:
                needed_at = time.monotonic()
                continue
            patience_s = idle_s if station.holds_hardware else 0.0 if met_a_client else _FIRST_CLIENT_S
            if leave_when_idle and time.monotonic() - needed_at >= patience_s and server.leave_unless_needed():
                return


def make_safe(home: Home) -> str:
    """Put out a lamp that a crashed station left lit, and say what was done. Opening the unit is what does it."""
    rig = Rig(home, home.usable_config(), None)
    try:
        rig.spectrometer()
    except DeviceError as error:
        return f"No lamp to put out. {error.cause}"
    finally:
        rig.close()
    return "The lamp is off."


def supervise(station: Station) -> None:
    """Put out the lamp of a job that hangs (on a stalled disk, or a plotter on hold), and feed the watchdog."""
    stalled_s = station.stalled_seconds()
    if stalled_s > LAMP_STALL_S:
        station.put_out_lamp()
    if stalled_s < _HUNG_S:
        _notify_systemd("WATCHDOG=1")


def _listen_for_signals() -> list[int]:
    """A list that gains an entry when a signal asks the process to end."""
    received: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda number, _: received.append(number))
    return received


def _notify_systemd(message: str) -> None:
    if not (address := os.environ.get("NOTIFY_SOCKET")):
        return
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)
    except OSError as error:
        _log.warning("Cannot reach systemd: %s", error)
