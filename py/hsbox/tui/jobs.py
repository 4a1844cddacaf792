"""What the interface knows of the station's job, and how it tells the user."""

import asyncio
import contextlib
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from hsbox.errors import HsboxError, StationError
from hsbox.job import Question
from hsbox.station.messages import Answer, Command, JobStatus, Pause, Request, Start, Status, Stop
from hsbox.station.requests.simulation import Simulation
from hsbox.tui.dialogs import Choice, Confirm, Dialog, Form
from hsbox.tui.entry import Field
from hsbox.tui.link import StationLink
from hsbox.tui.threads import in_thread

if TYPE_CHECKING:
    from hsbox.tui.app import HsboxApp

SCAN_KINDS = ("scan", "resume")
_POLL_S = 0.02


class Jobs:
    """Follows the latest job, whoever started it. Apart from the link's reports, it lives on the app's thread."""

    def __init__(self, app: "HsboxApp") -> None:
        self._app = app
        self.link = StationLink(
            app.home, functools.partial(app.soon, self._update), functools.partial(app.soon, app.complain)
        )
        self.latest: JobStatus | None = None
        self.known = False  # whether the link has reported yet
        self._pid: int | None = None
        self._stops = 0
        self._dismissed: tuple[int | None, int] | None = None
        self._asked: tuple[int, Question] | None = None
        self._dialog: Dialog | None = None

    @property
    def running(self) -> JobStatus | None:
        return None if self.latest is None or self.latest.ended else self.latest

    @property
    def free(self) -> bool:
        """Whether a job can start now, or as soon as one that a screen has dismissed has ended."""
        return self.running is None or self._dismissed == (self._pid, self.running.number)

    @property
    def scanning(self) -> bool:
        return self.running is not None and self.running.kind in SCAN_KINDS

    async def carry_out(
        self, request: Request, simulation: Simulation | None, started: Callable[[JobStatus], object] | None = None
    ) -> dict[str, Any] | None:
        """Run a job to its result. None if it was stopped or failed, which the user has then been told."""
        stops = self._stops
        while self.running is not None and self.free:
            await asyncio.sleep(_POLL_S)
        if self.running is not None:
            raise StationError(
                f"The instrument is busy ({self.running.describe()}).", "Wait for that to end, or stop it with Space."
            )

        def begun(job: JobStatus) -> None:
            if self._stops != stops:  # the stop key came while the job was on its way
                with contextlib.suppress(StationError):
                    self.link.order(Stop(job.number))
            self._app.soon(tell, job)

        def tell(job: JobStatus) -> None:
            if started is not None and not ended:  # a short job's end can overtake the news of its start
                started(job)

        ended = False
        try:
            status = await in_thread(self.link.carry_out, Start(request, simulation), begun)
        finally:
            ended = True
        self._update(status)
        return status.job.result if status.job else None

    def stop(self) -> None:
        """The order goes out even if no job is known: one may just have begun."""
        self._stops += 1
        self._order(Stop())

    def dismiss(self, number: int) -> None:
        """Quietly end a job that a screen started and no longer needs."""
        self._dismissed = (self._pid, number)
        self._order(Stop(number))

    def toggle_pause(self) -> None:
        if self.running is not None:
            self._order(Pause(self.running.state not in ("pausing", "paused")))

    def ask_again(self) -> None:
        if self._asked is not None and self._dialog not in self._app.screen_stack:
            self._open_question(self._asked[1])

    def _order(self, command: Command) -> None:
        async def send() -> None:
            with contextlib.suppress(StationError):  # the job has ended, or someone else was quicker
                await in_thread(self.link.order, command)

        self._app.spawn(send)

    def _update(self, status: Status | None) -> None:
        before, job = self.latest, status.job if status else None
        same_station = status is not None and status.pid == self._pid
        if same_station and before and (job is None or _is_older(job, before)):
            return  # reports come from several threads
        if not same_station:
            if self.running is not None:
                self._app.complain(_station_lost())
            before = None
        self._pid, self.latest = status.pid if status else None, job
        if job is not None and (self.known or not job.ended):
            self._announce(job, before if before and before.number == job.number else None)
        self.known = True
        self._follow_question(job)
        self._app.page.job_changed()

    def _announce(self, job: JobStatus, before: JobStatus | None) -> None:
        if before is None:
            self._app.job_began(job)
        if job.notices and (before is None or job.notices != before.notices):
            self._app.say(job.notices[-1].text)
        if job.state == "stopped":
            self._app.say("" if self._dismissed == (self._pid, job.number) else "Stopped.")
        elif job.failure is not None:
            self._app.complain(job.failure.error())

    def _follow_question(self, job: JobStatus | None) -> None:
        asked = (job.number, job.question) if job and job.question else None
        if asked == self._asked:
            return
        self._asked = asked
        if self._dialog is not None:
            self._dialog.action_close()
        if asked is not None:
            self._open_question(asked[1])

    def _open_question(self, question: Question) -> None:
        def answer(text: str) -> None:
            self._order(Answer(question.number, text))

        if question.choices == ("yes", "no"):
            self._dialog = Confirm("Question", question.text, lambda: answer("yes"), lambda: answer("no"))
        elif question.choices:
            self._dialog = Choice("Question", question.text, question.choices, answer)
        else:
            self._dialog = Form("Question", question.text, [Field("Answer", "")], answer)
        self._app.open(self._dialog)


def _is_older(job: JobStatus, known: JobStatus) -> bool:
    return job.number < known.number or (job.number == known.number and known.ended)


def _station_lost() -> HsboxError:
    return StationError(
        "The station went away in the middle of a job.",
        "If the lamp is still lit, run `hsbox serve --make-safe`. Home offers to resume an interrupted scan.",
    )
