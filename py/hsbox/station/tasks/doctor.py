"""Talking to each device for `hsbox doctor --probe`, with a transcript of the bytes."""

import json
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from hsbox.clock import Clock
from hsbox.devices.nirscan.channel import Link
from hsbox.errors import HsboxError, Stopped
from hsbox.job import Job
from hsbox.station.doctor import Finding
from hsbox.station.requests.doctor import Request
from hsbox.station.rig import Rig


def run(request: Request, job: Job, rig: Rig) -> dict[str, Any]:
    """Returns `findings`, and a `transcript` of lines: seconds, direction (> is to the device) and data."""
    probes: dict[str, Callable[[Job, Rig, list[str]], Iterator[Finding]]] = {
        "camera": _camera,
        "plotter": _plotter,
        "spectrometer": _spectrometer,  # last, as its traffic goes on until the rig is released
    }
    findings: list[Finding] = []
    transcript: list[str] = []
    for name, probe in probes.items():
        job.checkpoint()
        job.progress(f"Asking the {name}")
        transcript.append(f"# {name}")
        try:
            findings.extend(probe(job, rig, transcript))
        except Stopped:
            raise
        except HsboxError as error:
            findings.append(Finding(name, "problem", str(error)))
    return {"findings": msgspec.to_builtins(findings), "transcript": transcript}


def _plotter(job: Job, rig: Rig, transcript: list[str]) -> Iterator[Finding]:
    plotter = rig.stage(job).plotter
    try:
        facts = plotter.connect()
        plotter.position()
    finally:
        transcript += (f"{t:10.3f} {way} {json.dumps(data.decode('latin-1'))}" for t, way, data in plotter.traffic)
    width, height = facts.travel_mm
    homing = "homes" if facts.can_home else "no homing"
    yield Finding("plotter", "ok", f"{facts.firmware}, {width:g} x {height:g} mm, {homing}")
    yield from (Finding("plotter", "warning", warning) for warning in facts.warnings)


def _spectrometer(job: Job, rig: Rig, transcript: list[str]) -> Iterator[Finding]:
    spectrometer = rig.spectrometer(lambda link: _Tap(link, rig.clock, transcript))
    temperature, unit = spectrometer.temperature_c(), spectrometer.identity
    if unit is not None:
        yield Finding(
            "spectrometer", "ok", f"{unit.model} {unit.serial}, firmware {unit.firmware}, {temperature:.0f} °C"
        )
    if temperature > rig.config.safety.max_temperature_c:
        yield Finding("spectrometer", "problem", "It is too hot to scan. Let it cool, and give the enclosure more air.")


def _camera(job: Job, rig: Rig, transcript: list[str]) -> Iterator[Finding]:
    mode = rig.camera().start()
    transcript.append(repr(mode))
    yield Finding("camera", "ok", str(mode))


class _Tap:
    """A spectrometer link that notes each report, less its padding."""

    def __init__(self, link: Link, clock: Clock, transcript: list[str]) -> None:
        self._link = link
        self._clock = clock
        self._transcript = transcript

    def open(self) -> None:
        self._link.open()

    def close(self) -> None:
        self._link.close()

    def write(self, report: bytes) -> None:
        self._note(">", report)
        self._link.write(report)

    def read(self, timeout_s: float) -> bytes:
        report = self._link.read(timeout_s)
        self._note("<", report)
        return report

    def _note(self, way: str, report: bytes) -> None:
        data = report.rstrip(b"\0").hex(" ") if report else "(nothing)"
        self._transcript.append(f"{self._clock.now():10.3f} {way} {data}")
