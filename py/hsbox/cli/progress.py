"""Showing a job's progress on standard error: one redrawn line on a terminal, plain lines elsewhere."""

import contextlib
import shutil
import sys
import threading
import time
from collections.abc import Iterable, Iterator

import click

from hsbox.job import Job, Notice, Progress

_PLAIN_INTERVAL_S = 10.0
_BAR_CELLS = 24


class ProgressLine:
    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._last_notice = 0
        self._last_stage = Progress().stage
        self._last_time = time.monotonic()

    def notices(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            if notice.number > self._last_notice:
                self._last_notice = notice.number
                self.say(notice.text)

    def update(self, progress: Progress, state: str = "running") -> None:
        prefix = "" if state == "running" else f"({state}) "
        text, stage = prefix + progress.describe(), prefix + progress.stage
        if self._terminal:
            filled = _BAR_CELLS * progress.done // max(progress.total, 1)
            bar = f"{'█' * filled:░<{_BAR_CELLS}} " if progress.total else ""
            click.echo(f"\r\x1b[K{(bar + text)[: shutil.get_terminal_size().columns - 1]}", err=True, nl=False)
        elif stage != self._last_stage or (
            state == "running" and time.monotonic() - self._last_time > _PLAIN_INTERVAL_S
        ):
            self._last_stage, self._last_time = stage, time.monotonic()
            click.echo(text, err=True)

    def say(self, text: str) -> None:
        self.clear()
        click.echo(text, err=True)

    def clear(self) -> None:
        if self._terminal:
            click.echo("\r\x1b[K", err=True, nl=False)


@contextlib.contextmanager
def local_job() -> Iterator[Job]:
    """A job for work in this process, with its progress and notices shown."""
    job, line, done = Job(), ProgressLine(), threading.Event()

    def show() -> None:
        while not done.wait(0.2):
            line.notices(job.notices.copy())
            line.update(job.latest)

    shower = threading.Thread(target=show, daemon=True)
    shower.start()
    try:
        yield job
    finally:
        done.set()
        shower.join()
        line.notices(job.notices)
        line.clear()
