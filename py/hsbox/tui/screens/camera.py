"""Camera: aim and focus on a live picture, calibrate, and take a photograph."""

import asyncio
import contextlib
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from hsbox.errors import StationError
from hsbox.runs.folder import Run
from hsbox.station.messages import JobStatus, Request, Stop
from hsbox.station.requests.mask import CheckRequest, PreviewRequest, SnapRequest
from hsbox.tui.dialogs import Dialog
from hsbox.tui.page import Page, Refresher, key
from hsbox.tui.screens.camera_calibration import describe_calibration, plan_calibration
from hsbox.tui.threads import in_thread
from hsbox.tui.widgets.panel import Panel
from hsbox.tui.widgets.picture import Picture
from hsbox.tui.words import Part, fact, lines, meter

_METER_CELLS = 16
_CLIPPING_THAT_MATTERS = 0.001
_PREVIEW_S = 300.0  # it holds the instrument, so it must end by itself if the screen is killed

Result = dict[str, Any]


class CameraPage(Page):
    TAB = "Camera"
    ABOUT = "Exposure is automatic. Focus and calibrate once for each mask; after that, aim and press Enter."
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "snap", "Take photograph", "Take a 31-band photograph, and open it.", "Enter"),
        key("p", "preview", "Preview", "Start or end the live picture. It ends when you leave."),
        key("f", "focusing", "Focus aid", "Show how sharp the mask is. Aim at a lit white card."),
        key("c", "calibrate", "Calibrate", "Calibrate the mask, step by step."),
        key("k", "check", "Check mask", "Check that the mask has not moved since its calibration."),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.picture = Picture()
        self._meters = Panel("Camera", id="meters")
        self._focusing = False
        self._calibration: str | None = None
        self._readings: Result = {}
        self._preview: int | None = None  # the job, if this screen started it
        self._wanted = False
        self._next: tuple[Request, Callable[[Result], object]] | None = None
        self._worker = Refresher(self, self._work)
        self._drawing = Refresher(self, self._draw)

    def body(self) -> ComposeResult:
        yield Horizontal(self.picture, self._meters)

    def enter(self, subject: Any = None) -> None:
        self._readings, self._calibration = {}, None
        self.picture.show(None, "Preview", "Press p for a live picture.")
        super().enter()
        self.box.spawn(self._find_calibration)
        if self.box.jobs.free:
            self._restart(True)

    def leave(self) -> None:
        self._next = None
        self._restart(False)

    def halt(self) -> None:
        self._wanted, self._next = False, None

    async def before_quitting(self) -> None:
        self.halt()
        if self._preview is not None:
            with contextlib.suppress(StationError, TimeoutError):
                await asyncio.wait_for(in_thread(self.box.jobs.link.order, Stop(self._preview)), 1.0)

    def job_changed(self) -> None:
        job = self.box.jobs.running
        if job is not None and "thumbnail" in job.live and job.live != self._readings:
            self._readings = job.live
            self._drawing.request()
        if self._readings and (job is None or job.kind != "preview"):
            self.picture.border_title = " Preview (still) "
        self._meters.show(lines([*self._exposure_rows(), "", *self._calibration_rows()]))
        self.show_frame()

    def action_preview(self) -> None:
        self._restart(not self._wanted)

    def action_focusing(self) -> None:
        self._focusing = not self._focusing
        self._restart(True)

    def action_snap(self) -> None:
        self._then(SnapRequest(), lambda result: self.box.go("viewer", Run(Path(result["run_dir"]))))

    def action_check(self) -> None:
        self._then(CheckRequest(), functools.partial(self._report, "The mask is as calibrated"))

    def action_calibrate(self) -> None:
        plan_calibration(self.box, lambda request: self._then(request, functools.partial(self._report, "Calibrated")))

    def _report(self, heading: str, result: Result) -> None:
        self.box.spawn(self._find_calibration)
        self.box.open(Dialog(heading, describe_calibration(result)))

    def _then(self, request: Request, done: Callable[[Result], object]) -> None:
        """Do this as soon as the preview has let go of the camera."""
        self._next = (request, done)
        self._restart(False)

    def _restart(self, preview: bool) -> None:
        self._wanted = preview
        if self._preview is not None:
            self.box.jobs.dismiss(self._preview)
        self._worker.request()

    async def _work(self) -> None:
        jobs, simulation = self.box.jobs, self.box.simulation
        if self._next is not None:
            (request, done), self._next = self._next, None
            if (result := await jobs.carry_out(request, simulation)) is not None and self.in_use:
                done(result)
        elif self._wanted:
            try:
                await jobs.carry_out(PreviewRequest(seconds=_PREVIEW_S, white=self._focusing), simulation, self._began)
            finally:
                self._preview = None
                self._wanted &= self._worker.pending

    def _began(self, job: JobStatus) -> None:
        self._preview = job.number
        if self._worker.pending:  # a key came while it was starting
            self.box.jobs.dismiss(job.number)

    async def _draw(self) -> None:
        if readings := self._readings:
            self.picture.show(await in_thread(_pixels, readings["thumbnail"]), "Preview")

    async def _find_calibration(self) -> None:
        self._calibration = await in_thread(_newest_calibration, self.box.home.calibrations, self.simulated)
        self.job_changed()

    def _exposure_rows(self) -> list[Part]:
        if not (readings := self._readings):
            return [("No picture yet.", "$quiet")]
        clipped = readings["clipped"] > _CLIPPING_THAT_MATTERS
        rows: list[Part] = [
            fact("Exposure", f"{readings['exposure_ms']:.3g} ms"),
            fact("Level", meter(readings["level"], _METER_CELLS, "$bad" if clipped else "$good")),
            fact("Clipped", (f"{100 * readings['clipped']:.2f} %", "$bad" if clipped else "$strong")),
        ]
        if self._focusing:
            rows += ["", fact("Sharpness", meter(readings["sharpness"] or 0, _METER_CELLS)), readings["advice"]]
        return [*rows, "", (readings["mode"], "$quiet")]

    def _calibration_rows(self) -> list[Part]:
        if self._calibration is None:
            return []
        if self._calibration:
            return [("■ Calibrated", "$good"), (self._calibration, "$quiet")]
        advice = "The virtual mask does so by itself at the first photograph." if self.simulated else "Press c."
        return [("■ Not calibrated", "$key"), advice]


def _pixels(thumbnail: list[list[int]]) -> Any:
    from hsbox.tui.widgets.painting import grey

    return grey(thumbnail)


def _newest_calibration(folder: Path, simulated: bool) -> str:
    from hsbox.mask.calibration import CalibrationStore

    paths = CalibrationStore(folder, simulated).paths()
    return paths[-1].name if paths else ""
