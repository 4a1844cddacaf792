"""Running a job in the station from the command line."""

import contextlib
import os
import select
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any

from hsbox.cli.progress import ProgressLine
from hsbox.config import Home
from hsbox.errors import SafetyError, StationError
from hsbox.job import Question
from hsbox.station.client import Client
from hsbox.station.messages import Answer, JobStatus, Request, Start, Stop
from hsbox.station.requests.simulation import Simulation

OnLive = Callable[[dict[str, Any]], object]


def run_job(request: Request, simulation: Simulation | None, on_live: OnLive | None = None) -> dict[str, Any]:
    """Start a job and follow it to its result. Ctrl-C stops it; a lost terminal does not."""
    with Client.connect_or_start(Home.find()) as client, _noting_interrupts() as interrupts:
        job = client.job(Start(request, simulation))
        return follow(client, job.number, on_live, interrupts)


def follow(
    client: Client, number: int, on_live: OnLive | None = None, interrupts: list[int] | None = None
) -> dict[str, Any]:
    """Show a job until it ends and return its result, or raise its error.

    `interrupts` is given by the job's owner, and gains an entry at each Ctrl-C.
    """
    line = ProgressLine()
    asker = _Asker(client, line, owner=interrupts is not None)
    for job in client.watch(number):
        line.notices(job.notices)
        if interrupts:
            interrupts.clear()
            with contextlib.suppress(StationError):  # it has just ended
                client.send(Stop(number))
        elif job.question is not None:
            asker.attend(job, job.question)
        elif not job.ended:
            line.update(job.progress, job.state)
        if on_live is not None and job.live:
            on_live(job.live)
    line.clear()
    if job.failure is not None:
        raise asker.unanswered or job.failure.error()
    return job.result or {}


class _Asker:
    """Puts a job's questions to the user without blocking, since another client may answer or stop the job."""

    def __init__(self, client: Client, line: ProgressLine, owner: bool) -> None:
        self._client = client
        self._line = line
        self._owner = owner
        self._shown: Question | None = None
        self.unanswered: SafetyError | None = None

    def attend(self, job: JobStatus, question: Question) -> None:
        if question != self._shown:
            self._shown = question
            hint = "[Enter]" if len(question.choices) == 1 else f"[{'/'.join(question.choices)}]"
            self._line.say(f"{question.text} {hint if question.choices else ''}")
        if (typed := self._typed_line()) is None:
            return
        with contextlib.suppress(StationError):  # someone else was quicker
            if typed:
                self._answer(question, typed.strip())
            elif self._owner and not sys.stdin.isatty():
                self.unanswered = SafetyError(
                    f"Nobody is there to answer: {question.text}",
                    "Run the command in a terminal; a scan also takes --confirm-origin.",
                )
                self._client.send(Stop(job.number))

    def _typed_line(self) -> str | None:
        """The next line of standard input; empty at its end, and None while there is none yet."""
        line = b""
        # A byte at a time, so that no later answer waits in a buffer that `select` cannot see.
        while select.select([sys.stdin], [], [], 0)[0]:
            line += (byte := os.read(sys.stdin.fileno(), 1))
            if byte in (b"", b"\n"):
                return line.decode(errors="replace")
        return line.decode(errors="replace") or None

    def _answer(self, question: Question, typed: str) -> None:
        exact = [choice for choice in question.choices if choice.lower() == typed.lower()]
        matches = exact or [choice for choice in question.choices if choice.lower().startswith(typed.lower())]
        if not question.choices or len(matches) == 1:
            self._client.send(Answer(question.number, matches[0] if matches else typed))
        else:
            self._shown = None


@contextlib.contextmanager
def _noting_interrupts() -> Iterator[list[int]]:
    """Note Ctrl-C instead of raising it in the middle of an exchange."""
    interrupts: list[int] = []
    previous = signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    try:
        yield interrupts
    finally:
        signal.signal(signal.SIGINT, previous)
