"""The button and the LED: enough to use the box with no screen."""

import contextlib
import logging
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hsbox.config import PresetConfig
from hsbox.errors import DeviceError, explain
from hsbox.station import usb
from hsbox.station.button_pins import open_pins
from hsbox.station.button_signals import Light, Press, PressDetector
from hsbox.station.core import Station
from hsbox.station.messages import JobStatus, Pause, Request, Start, Stop
from hsbox.station.requests.export import Export
from hsbox.station.requests.layers import Scan
from hsbox.station.requests.mask import SnapRequest
from hsbox.station.requests.simulation import Simulation

_SAMPLE_S = 0.015
_log = logging.getLogger(__name__)


class Panel:
    """What presses do and what the LED shows, apart from the pins. It follows jobs from any client."""

    def __init__(self, station: Station, simulation: Simulation | None = None) -> None:
        self._station = station
        self._simulation = simulation
        self._to_export: int | None = None  # the job that the button started
        self._dismissed: int | None = None
        self._failed = False

    def step(self, press: Press | None) -> Light:
        """Act on a press, if any, and on a button job that has just ended; return what the LED should show."""
        try:
            self._export_when_done()
            if press is not None:
                self._failed = False
                self._obey(press)
        except Exception as error:  # the button must still be able to stop the next job
            self._failed = True
            _log.warning("Button: %s", explain(error))
        job = self._station.status().job
        if job is not None and not job.ended:
            self._failed = False
            return Light.PAUSED if job.state in ("paused", "asking") else Light.BUSY
        if self._to_export is not None:  # it ended a moment ago, and its export is still to come
            return Light.BUSY
        return Light.ERROR if self._failed else self._outcome(job)

    def _obey(self, press: Press) -> None:
        job = self._station.status().job
        if job is None or job.ended:
            if press == "short":
                self._to_export = self._start(preset_request(self._station.home.load_config().preset))
            elif job is not None:
                self._dismissed = job.number
        elif press == "long":
            self._station.obey(Stop(job.number))
        elif job.state in ("running", "pausing", "paused"):  # a question is for someone who can read it
            self._station.obey(Pause(job.state == "running"))

    def _export_when_done(self) -> None:
        if self._to_export is None or self._station.busy:
            return
        job, self._to_export = self._station.status(self._to_export).job, None
        if job is not None and job.result is not None and usb.find_sticks([Path(job.result["run_dir"])]):
            self._start(Export((job.result["run_dir"],)))

    def _start(self, request: Request) -> int | None:
        job = self._station.obey(Start(request, None if isinstance(request, Export) else self._simulation)).job
        return job.number if job else None

    def _outcome(self, job: JobStatus | None) -> Light:
        if job is None or job.number == self._dismissed or job.state == "stopped":
            return Light.READY
        if job.result is None:
            return Light.ERROR
        return Light.SAFE_TO_UNPLUG if job.result.get("safe_to_remove") else Light.DONE


def preset_request(preset: PresetConfig) -> Request:
    if preset.action == "snap":
        return SnapRequest()
    return Scan(
        size_mm=preset.size_mm,
        step_mm=preset.step_mm,
        origin_mm=preset.origin_mm,
        profile=preset.profile,
        unattended=True,
    )


@contextlib.contextmanager
def attach_panel(station: Station) -> Iterator[None]:
    """Serve the button and the LED meanwhile. Without working pins the station still serves its other clients."""
    config = station.home.load_config().button
    with contextlib.ExitStack() as stack:
        try:
            button, led = stack.enter_context(open_pins(config))
        except DeviceError as error:
            _log.warning("The button and the LED are off. %s", error)
        else:
            ending = threading.Event()
            arguments = (Panel(station), PressDetector(config.long_press_s), button, led, ending)
            thread = threading.Thread(target=_attend, args=arguments, name="panel", daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(ending.set)
        yield


def _attend(panel: Panel, detector: PressDetector, button: Any, led: Any, ending: threading.Event) -> None:
    while not ending.wait(_SAMPLE_S):
        now = time.monotonic()
        led.value = panel.step(detector.update(now, button.is_active)).lit(now)
    led.off()
