"""The station proper: it runs one job at a time, on the real rig or a virtual one."""

import logging
import os
import threading
import time
from collections import deque
from typing import Any

from hsbox.config import Home
from hsbox.errors import HsboxError, StationError, Stopped, explain
from hsbox.job import Job
from hsbox.station.dispatch import carry_out
from hsbox.station.messages import (
    Answer,
    Command,
    Failure,
    JobState,
    JobStatus,
    Look,
    Pause,
    Request,
    Start,
    Status,
    Stop,
)
from hsbox.station.requests.simulation import Simulation
from hsbox.station.rig import Rig

_JOBS_REMEMBERED = 16
_log = logging.getLogger(__name__)


class _Work:
    """A job and its outcome."""

    def __init__(self, number: int, request: Request, rig: Rig) -> None:
        self.number = number
        self.request = request
        self.rig = rig
        self.job = Job()
        self.result: dict[str, Any] | None = None
        self.error: HsboxError | None = None
        self.ended = threading.Event()

    def run(self) -> None:
        try:
            try:
                self.result = carry_out(self.request, self.job, self.rig)
            finally:
                self.rig.release()
        except BaseException as error:  # a Rust panic is no Exception, and must not leave the station busy for ever
            self.error = explain(error)
            _log.warning("Job %d ended: %s", self.number, self.error, exc_info=not isinstance(error, HsboxError))
        if self.rig.lamp_in_doubt:
            self.job.notice("The lamp could not be switched off. If it is lit, unplug the spectrometer now.")
        self.ended.set()

    def status(self) -> JobStatus:
        question = self.job.question
        return JobStatus(
            number=self.number,
            kind=str(self.request.__struct_config__.tag),
            state=self._state(asking=question is not None),
            simulated=self.rig.simulated,
            progress=self.job.latest,
            notices=list(self.job.notices),
            live=self.job.live,
            question=question,
            result=self.result,
            failure=Failure.of(self.error) if self.error else None,
        )

    def _state(self, asking: bool) -> JobState:
        if self.ended.is_set():
            return "done" if self.error is None else "stopped" if isinstance(self.error, Stopped) else "failed"
        if self.job.stop_requested:
            return "stopping"
        if asking:
            return "asking"
        if self.job.pause_requested:
            return "paused" if self.job.paused else "pausing"
        return "running"


class Station:
    """Obeys commands from any thread. The real rig stays open between jobs, as reopening it loses the position."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._real: Rig | None = None
        self._virtual: Rig | None = None
        self._recent: deque[_Work] = deque(maxlen=_JOBS_REMEMBERED)
        self._starting = threading.Lock()

    def obey(self, command: Command) -> Status:
        match command:
            case Start():
                return self.status(self._start(command.request, command.simulation))
            case Look():
                if work := self._find(command.job):
                    work.ended.wait(command.wait_s)
                return self.status(command.job)
            case Pause():
                self._running().job.set_paused(command.paused)
            case Stop():
                self._running(command.job).job.stop()
            case Answer():
                self._running().job.answer(command.question, command.text)
        return self.status()

    def status(self, number: int | None = None) -> Status:
        work = self._find(number)
        return Status(os.getpid(), work.status() if work else None)

    @property
    def busy(self) -> bool:
        work = self._find()
        return work is not None and not work.ended.is_set()

    @property
    def holds_hardware(self) -> bool:
        return any(rig.holds_hardware or (rig.lamp_in_doubt and not rig.simulated) for rig in self._rigs())

    def stalled_seconds(self) -> float:
        """How long the running job has given no sign of life. Waiting for a person is no stall."""
        work = self._find()
        if work is None or work.ended.is_set() or work.job.paused or work.job.question is not None:
            return 0.0
        return time.monotonic() - work.job.alive_at

    def put_out_lamp(self) -> None:
        for rig in self._rigs():
            rig.put_out_lamp()

    def tend(self, always: bool) -> None:
        """Between jobs, look after a spectrometer whose lamp is in doubt or, with `always`, any that is attached."""
        with self._starting:
            if self.busy:
                return
            if always and self._real is None:
                self._real = Rig(self.home, self.home.usable_config(), None)
            for rig in self._rigs():
                if rig.lamp_in_doubt or (always and not rig.simulated):
                    rig.tend_spectrometer()

    def close(self, patience_s: float) -> None:
        """Stop any job, and leave the hardware safe."""
        self._starting.acquire()  # for good: no job starts from here on
        if work := self._find():
            work.job.stop()
            work.ended.wait(patience_s)
        for rig in self._rigs():
            rig.close()

    def _start(self, request: Request, simulation: Simulation | None) -> int:
        with self._starting:
            last = self._find()
            if last is not None and not last.ended.is_set():
                raise StationError(
                    f"Another job has the hardware ({last.status().describe()}).",
                    "Follow it with `hsbox watch`, or end it with `hsbox stop`.",
                )
            work = _Work(last.number + 1 if last else 1, request, self._rig_for(simulation))
            self._recent.append(work)
            threading.Thread(target=work.run, name="job", daemon=True).start()
            return work.number

    def _rig_for(self, simulation: Simulation | None) -> Rig:
        config = self.home.load_config()
        if simulation is None:
            if self._virtual is not None:
                self._virtual.close()  # a dry run holds the real plotter
            self._virtual = None
            self._real = rig = self._real or Rig(self.home, config, None)
        else:
            if simulation.plotter_port and self._real is not None:
                self._real.close()
            if self._virtual is None or not _same_plotter(self._virtual.simulation, simulation):
                if self._virtual is not None:
                    self._virtual.close()
                self._virtual = Rig(self.home, config, simulation)
            rig = self._virtual
            assert rig.virtual is not None
            rig.virtual.options = simulation
        rig.config = config
        return rig

    def _rigs(self) -> list[Rig]:
        return [rig for rig in (self._real, self._virtual) if rig is not None]

    def _find(self, number: int | None = None) -> _Work | None:
        return next((work for work in reversed(self._recent.copy()) if number in (None, work.number)), None)

    def _running(self, number: int | None = None) -> _Work:
        work = self._find(number)
        if work is None or work.ended.is_set():
            raise StationError("No job is running.", "See `hsbox status`.")
        return work


def _same_plotter(old: Simulation | None, new: Simulation) -> bool:
    """A real plotter in a dry run must keep its position whatever the other options."""
    return old is not None and (old == new or (new.plotter_port is not None and old.plotter_port == new.plotter_port))
