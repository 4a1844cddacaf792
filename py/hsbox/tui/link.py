"""The interface's line to the station. Every method here blocks, so the screens call them in threads."""

import threading
from collections.abc import Callable

from hsbox.config import Home
from hsbox.errors import HsboxError, StationError
from hsbox.station.client import Client
from hsbox.station.messages import Command, JobStatus, Look, Start, Status

_LOOK_INTERVAL_S = 0.2
_LONGEST_WAIT_S = 5.0


class StationLink:
    """Reports each change in the station's state, and gives orders. Watching never starts a station.

    `changed` gets None where there is no station. It and `failed` are called from other threads.
    """

    def __init__(
        self, home: Home, changed: Callable[[Status | None], object], failed: Callable[[HsboxError], object]
    ) -> None:
        self._home = home
        self._changed = changed
        self._failed = failed
        # This connection also keeps a station that was started on demand, and with it the head's position.
        self._watcher: Client | None = None
        self._connecting = threading.Lock()
        self._closed = threading.Event()

    def open(self) -> None:
        threading.Thread(target=self._watch, name="station", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def order(self, command: Command) -> None:
        """Give one command on a connection of its own, so that a stop never waits behind anything."""
        with self._connect() as client:
            self._changed(client.send(command))

    def carry_out(self, start: Start, started: Callable[[JobStatus], object]) -> Status:
        """Start a job, and a station if there is none, and wait for the job's end."""
        with Client.connect_or_start(self._home) as client:
            self._attach()
            status = client.send(start)
            assert status.job is not None
            number = status.job.number
            self._changed(status)
            started(status.job)
            while status.job is not None and not status.job.ended and not self._closed.is_set():
                status = client.send(Look(number, _LONGEST_WAIT_S))
            return status

    def _connect(self) -> Client:
        if client := Client.connect(self._home):
            return client
        raise StationError("No job is running.", "Start one first.")

    def _attach(self) -> Client | None:
        with self._connecting:
            if self._watcher is None and not self._closed.is_set():
                self._watcher = Client.connect(self._home)
            return self._watcher

    def _detach(self) -> None:
        with self._connecting:
            if self._watcher is not None:
                self._watcher.close()
            self._watcher = None

    def _watch(self) -> None:
        told: list[Status | None] = []
        refusal = ""
        while not self._closed.is_set():
            try:
                watcher = self._attach()
                status = watcher.send(Look()) if watcher else None
            except HsboxError as error:
                if self._watcher is None and error.cause != refusal:
                    refusal = error.cause
                    self._failed(error)
                self._detach()
                status = None
            if [status] != told:
                told = [status]
                self._changed(status)
            self._closed.wait(_LOOK_INTERVAL_S)
        self._detach()
