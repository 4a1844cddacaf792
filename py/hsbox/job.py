"""The line between long work and whoever watches it."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from hsbox.errors import InputError, StationError, Stopped

_NOTICES_KEPT = 100


class Progress(msgspec.Struct, frozen=True):
    stage: str = "Starting"
    done: int = 0
    total: int = 0  # 0 where the stage has no countable steps
    seconds_left: float | None = None

    def describe(self) -> str:
        count = f" {self.done}/{self.total} ({100 * self.done // self.total} %)" if self.total else ""
        left = "" if self.seconds_left is None else f", {describe_seconds(self.seconds_left)} left"
        return self.stage + count + left


def describe_seconds(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes:02d} min" if hours else f"{minutes} min"


class Notice(msgspec.Struct, frozen=True):
    number: int
    text: str


class Question(msgspec.Struct, frozen=True):
    number: int
    text: str
    choices: tuple[str, ...]  # empty for free text


class Job:
    """Work reports through this object and takes its orders from it. Any thread may read it or give orders.

    Watchers read the latest state instead of receiving a stream, so a slow one never holds up the work.
    `answerer` answers questions on the spot, for a script or a test.
    """

    def __init__(self, answerer: Callable[[Question], str] | None = None) -> None:
        self.latest = Progress()
        self.notices: deque[Notice] = deque(maxlen=_NOTICES_KEPT)
        self.live: dict[str, Any] = {}
        self.question: Question | None = None
        self.pause_requested = False
        self.stop_requested = False
        self.paused = False
        self.alive_at = time.monotonic()  # when the work last called
        self._answerer = answerer
        self._answer: str | None = None
        self._count = 0
        self._orders = threading.Condition()

    # Called by the work.

    def progress(self, stage: str, done: int = 0, total: int = 0, seconds_left: float | None = None) -> None:
        self.latest = Progress(stage, done, total, seconds_left)
        self.alive_at = time.monotonic()

    def notice(self, text: str) -> None:
        """Tell the user something once."""
        self._count += 1
        self.notices.append(Notice(self._count, text))

    def publish(self, **values: Any) -> None:
        """Offer small plain values (a run folder, a spectrum, a thumbnail) to watchers, replacing older ones."""
        self.live = self.live | values

    def ask(self, text: str, choices: Sequence[str] = ("continue",)) -> str:
        """Wait for the user to pick one of `choices`, or to type anything if there are none.

        The wait has no end, so switch the lamp off first. Raises `Stopped` if the job is stopped instead.
        """
        self._count += 1
        question = Question(self._count, text, tuple(choices))
        if self._answerer is not None:
            return self._answerer(question)
        with self._orders:
            self.question, self._answer = question, None
            self._orders.wait_for(lambda: self._answer is not None or self.stop_requested)
            self.question = None
            self.raise_if_stopped()
            return self._answer or ""

    def checkpoint(self, make_safe: Callable[[], object] | None = None) -> bool:
        """Obey a stop by raising `Stopped`, and a pause by calling `make_safe` and waiting. True if it paused."""
        self.raise_if_stopped()
        if not self.pause_requested:
            return False
        if make_safe is not None:
            make_safe()
        with self._orders:
            self.paused = True
            self._orders.wait_for(lambda: not self.pause_requested or self.stop_requested)
            self.paused = False
        self.raise_if_stopped()
        return True

    def raise_if_stopped(self) -> None:
        self.alive_at = time.monotonic()
        if self.stop_requested:
            raise Stopped("Stopped on request.", "Start it again when you are ready.")

    # Called by watchers.

    def set_paused(self, paused: bool) -> None:
        with self._orders:
            self.pause_requested = paused
            self._orders.notify_all()

    def stop(self) -> None:
        with self._orders:
            self.stop_requested = True
            self._orders.notify_all()

    def answer(self, number: int, text: str) -> None:
        """Answer the question with this number, so that a late answer cannot confirm the next question."""
        with self._orders:
            question = self.question
            if question is None or question.number != number:
                raise StationError("That question is no longer open.", "See `hsbox status` for the job's state.")
            if question.choices and text not in question.choices:
                raise InputError(f"{text!r} is not a choice.", f"Answer one of: {', '.join(question.choices)}.")
            self.question, self._answer = None, text
            self._orders.notify_all()
