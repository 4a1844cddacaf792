"""Scan, once it has started: the picture as it grows."""

import asyncio
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from hsbox.job import describe_seconds
from hsbox.runs.folder import Run
from hsbox.station.messages import JobStatus
from hsbox.tui.jobs import SCAN_KINDS
from hsbox.tui.page import Page, Refresher, key
from hsbox.tui.run_actions import describe_outcome, resume, title_of
from hsbox.tui.threads import in_thread
from hsbox.tui.widgets.panel import Panel
from hsbox.tui.widgets.picture import Picture
from hsbox.tui.widgets.plot import Plot
from hsbox.tui.words import Part, fact, lines

if TYPE_CHECKING:
    from hsbox.tui.pictures import Follower, Sight

_SHORTEST_REST_S = 0.3
_REST_PER_WORK = 3.0  # so that watching a large scan takes at most a quarter of a core


class WatchPage(Page):
    TAB = "Scan"
    ABOUT = "This screen only watches. The scan goes on if you leave it or quit, and a stopped scan can be resumed."
    BINDINGS: ClassVar[list[BindingType]] = [
        key("p", "pause", "Pause or continue", "Pause with the lamp off, or continue."),
        key("enter", "open", "Look closer", "Open the run, to zoom, compare and enhance.", "Enter"),
        key("r", "resume", "Resume", "Finish a scan that has ended early."),
        key("n,escape", "app.tab('Scan')", "New scan", "Plan another scan.", "n"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.job: JobStatus | None = None
        self.picture = Picture()
        self._spectrum = Plot("Latest spectrum", "", id="spectrum")
        self._progress = Panel("Progress", id="progress")
        self._follower: Follower | None = None
        self._headline = ""
        self._follow = Refresher(self, self._read_on)

    @property
    def simulated(self) -> bool:
        return self.job is not None and self.job.simulated

    @property
    def _folder(self) -> Path | None:
        return Path(self.job.live["run_dir"]) if self.job and "run_dir" in self.job.live else None

    def body(self) -> ComposeResult:
        yield self.picture
        yield Horizontal(self._spectrum, self._progress, id="lower")

    def enter(self, subject: Any = None) -> None:
        self._forget()
        super().enter()

    def leave(self) -> None:
        self._follower = None  # it holds the whole cube

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        scanning, has_run = self.box.jobs.scanning, self._folder is not None
        unfinished = has_run and not scanning and self.job is not None and self.job.state != "done"
        offered = {"pause": scanning, "open": has_run, "resume": unfinished}
        return offered.get(action, True)

    def offers(self, action: str) -> bool:
        return not self.box.jobs.scanning if action == "app.tab" else super().offers(action)

    def job_changed(self) -> None:
        job, before = self.box.jobs.latest, self._folder
        if job is not None and job.kind in SCAN_KINDS:
            self.job = job
            if before != self._folder:
                self._forget()
            self._follow.request()
        self._show_progress()
        self.show_frame()

    def action_pause(self) -> None:
        self.box.jobs.toggle_pause()

    def action_open(self) -> None:
        if self._folder is not None:
            self.box.go("viewer", Run(self._folder))

    def action_resume(self) -> None:
        if self._folder is not None:
            resume(self.box, Run(self._folder))

    def _forget(self) -> None:
        self._follower, self._headline = None, ""
        self.picture.show(None, "Scan", "The picture appears with the first points.")
        self._spectrum.show(None)

    async def _read_on(self) -> None:
        folder, began = self._folder, time.monotonic()
        if folder is None or not self.in_use:
            return
        follower, sight = await in_thread(_look, self._follower, folder)
        if folder != self._folder or not self.in_use:
            return
        self._follower = follower
        if sight is not None:
            self._headline = sight.headline
            self.picture.show(sight.picture, title_of(follower.run))
            self.set_class(self.picture.upright, "upright")
            self._spectrum.show(sight.spectrum)
            self._show_progress()
        await asyncio.sleep(max(_SHORTEST_REST_S, _REST_PER_WORK * min(time.monotonic() - began, 1.0)))

    def _show_progress(self) -> None:
        if self.job is not None:
            self._progress.show(lines(self._progress_rows(self.job)))

    def _progress_rows(self, job: JobStatus) -> list[Part]:
        if job.result is not None:
            took = f"{job.result['points']:,} points in {describe_seconds(job.result['rig_seconds'])} of rig time."
            return [*describe_outcome(job.result), (took, "$quiet")]
        if not self.box.jobs.scanning:
            cause = job.failure.cause if job.failure else "The scan was interrupted."
            return [(cause, "$bad"), "Its points are kept. Press r to resume." if self._folder else ""]
        progress = job.progress
        rows: list[Part] = [
            fact("State", progress.stage if job.state == "running" else (job.state.capitalize(), "$key")),
            fact("Done", f"{progress.done:,} of {progress.total:,}" if progress.total else ""),
            fact("Time left", "" if progress.seconds_left is None else describe_seconds(progress.seconds_left)),
            fact("So far", self._headline),
        ]
        return [*rows, *((notice.text, "$quiet") for notice in job.notices[-1:])]


def _look(follower: "Follower | None", folder: Path) -> tuple["Follower", "Sight | None"]:
    from hsbox.tui.pictures import Follower

    if follower is None or follower.folder != folder:
        follower = Follower(folder)
    return follower, follower.look()
