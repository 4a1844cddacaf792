"""The station's Unix socket. Each client has its own thread, so none can hold up a job or another client."""

import contextlib
import fcntl
import grp
import os
import socketserver
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from hsbox.config import Home
from hsbox.errors import InputError, StationError, explain
from hsbox.station.core import Station
from hsbox.station.messages import MAX_LINE_BYTES, Command, Failure, Reply, encode, socket_address

_GROUP = "hsbox"
_REST_S = 0.002  # between one client's commands, so that a flood cannot take the processor from a scan
_DECODER = msgspec.json.Decoder(Command)


class _Conversation(socketserver.StreamRequestHandler):
    server: "Server"

    def handle(self) -> None:
        with contextlib.suppress(OSError), self.server.counting_client():
            while line := self.rfile.readline(MAX_LINE_BYTES):
                self.wfile.write(encode(respond(self.server.station, line)))
                if not line.endswith(b"\n"):
                    return
                time.sleep(_REST_S)


def respond(station: Station, line: bytes) -> Reply:
    """The reply to one line from a client, whatever that line holds."""
    try:
        command = _DECODER.decode(line)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        cause = str(error).replace("$.request.", "").replace("$.", "")
        refusal = InputError(
            f"The station cannot take that: {cause}.", "Correct the value, or restart an older station."
        )
        return Reply(station.status(), Failure.of(refusal))
    try:
        return Reply(station.obey(command))
    except Exception as error:
        return Reply(station.status(), Failure.of(explain(error)))


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, station: Station) -> None:
        self.station = station
        self._clients = 0
        self._leaving = False
        self.client_left = threading.Event()
        self._counting = threading.Lock()
        with socket_address(station.home) as address:
            Path(address).unlink(missing_ok=True)  # left by a killed station: we hold the lock
            super().__init__(address, _Conversation)

    def server_activate(self) -> None:
        # Nobody can connect before `listen`, so there is no moment with looser permissions.
        path = Path(str(self.server_address))
        path.chmod(0o660 if _group_name(path) == _GROUP else 0o600)
        super().server_activate()

    def remove_socket(self) -> None:
        with contextlib.suppress(OSError), socket_address(self.station.home) as address:
            Path(address).unlink()

    @contextlib.contextmanager
    def counting_client(self) -> Iterator[None]:
        with self._counting:
            if self._leaving:
                raise ConnectionAbortedError
            self._clients += 1
        try:
            yield
        finally:
            with self._counting:
                self._clients -= 1
            self.client_left.set()

    @property
    def needed(self) -> bool:
        return self._clients > 0 or self.station.busy

    def leave_unless_needed(self) -> bool:
        """Decide to leave and turn newcomers away in one step, so that no client is answered and then dropped."""
        with self._counting:
            self._leaving = not self.needed
            return self._leaving


def _group_name(path: Path) -> str | None:
    try:
        return grp.getgrgid(path.stat().st_gid).gr_name
    except KeyError:
        return None


@contextlib.contextmanager
def sole_station(home: Home, patience_s: float = 1.0) -> Iterator[None]:
    """Hold the home's lock, waiting a moment for a station that is just leaving."""
    home.root.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(home.root, os.O_RDONLY)
    deadline = time.monotonic() + patience_s
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise StationError(f"A station already serves {home.root}.", "See `hsbox status`.") from None
                time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)
