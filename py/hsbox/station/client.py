"""The client's end of the station's socket."""

import contextlib
import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Self

import msgspec

from hsbox.config import SERVICE_HOME, Home
from hsbox.errors import StationError
from hsbox.station.messages import Command, JobStatus, Look, Reply, Status, encode, socket_address

LOG_FILE = "station.log"
_REPLY_TIMEOUT_S = 60.0
_START_TIMEOUT_S = 60.0
_WATCH_INTERVAL_S = 0.2
# How a sound station can end before its starter meets it: another client came and went first, or the lock was held.
_GAVE_WAY = (0, StationError.exit_code)


class Client:
    """A connection to a station. While one is open, a station that was started on demand stays."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._lines = connection.makefile("rb")
        self._turn = threading.Lock()

    @classmethod
    def connect(cls, home: Home) -> Self | None:
        """Connect to the running station, if there is one."""
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(_REPLY_TIMEOUT_S)
        client = cls(connection)
        try:
            with socket_address(home) as address:
                connection.connect(address)
            client.send(Look())  # a station that is just leaving accepts and then hangs up
        except PermissionError as error:
            client.close()
            raise StationError(
                f"You may not use the station in {home.root}.", "Run `sudo adduser $USER hsbox` and log in again."
            ) from error
        except (OSError, StationError):
            client.close()
            return None
        return client

    @classmethod
    def connect_or_start(cls, home: Home) -> Self:
        """Connect to the running station, or start one that outlives this terminal."""
        if client := cls.connect(home):
            return client
        if home.root == SERVICE_HOME:
            # A user's own station would leave runs there that the service cannot resume.
            raise StationError("The hsbox service is not running.", "Run `sudo systemctl start hsbox`.")
        home.load_config()  # a bad setting is reported here, not in the station's log
        exit_code = _start_station(home)
        deadline = time.monotonic() + _START_TIMEOUT_S
        while True:
            ended = exit_code()
            if client := cls.connect(home):  # perhaps another command's station, which won the lock
                return client
            if ended not in (None, *_GAVE_WAY) or time.monotonic() > deadline:
                raise StationError("The station did not start.", f"See {home.root / LOG_FILE}.")
            if ended is not None:
                exit_code = _start_station(home)
            time.sleep(0.01)

    def send(self, command: Command) -> Status:
        """Give a command and return the station's state; a refusal is raised."""
        try:
            with self._turn:
                self._connection.sendall(encode(command))
                reply = msgspec.json.decode(self._lines.readline(), type=Reply)
        except (OSError, msgspec.DecodeError) as error:
            raise StationError(
                "The station has gone away.",
                "Run `hsbox serve --make-safe` to put out the lamp, and `hsbox scan --resume` to finish a scan.",
            ) from error
        if reply.failure is not None:
            raise reply.failure.error()
        return reply.status

    def job(self, command: Command) -> JobStatus:
        """Give a command, and return the state of the job that it concerns."""
        job = self.send(command).job
        if job is None:
            raise StationError("The station no longer knows that job.", "See `hsbox runs` for what it left.")
        return job

    def watch(self, number: int) -> Iterator[JobStatus]:
        """Yield a job's state a few times a second, and last of all its outcome."""
        while True:
            job = self.job(Look(number, _WATCH_INTERVAL_S))
            yield job
            if job.ended:
                return

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)  # wakes a thread that is waiting for a reply
        self._lines.close()
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _start_station(home: Home) -> Callable[[], int | None]:
    """Start a detached station, and return a function that gives its exit code once it has ended."""
    import subprocess  # slow to import, and most commands find a station running

    home.root.mkdir(parents=True, exist_ok=True)
    with (home.root / LOG_FILE).open("ab") as log:
        station = subprocess.Popen(
            [sys.executable, "-P", "-m", "hsbox", "serve", "--leave-when-idle"],
            env=os.environ | {"HSBOX_HOME": str(home.root)},
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    threading.Thread(target=station.wait, daemon=True).start()
    return lambda: station.returncode
