"""Moving the head by hand, one small job at a time."""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable
from typing import Any

import msgspec

from hsbox.layers.scan.plan import Place
from hsbox.physics.spot import SPOT_FWHM_MM
from hsbox.station.messages import JobStatus
from hsbox.station.requests.layers import Jog
from hsbox.tui.page import Page, Refresher

_MOST_AHEAD_MM = 20.0  # a held key repeats faster than the head moves, and the head must not run on for long
_LOOK_REST_S = 0.7

_Action = Callable[[], Jog | None]


class Whereabouts(msgspec.Struct, frozen=True):
    """The part of a jog's result that describes the plotter."""

    position_mm: Place | None
    can_home: bool
    travel_mm: Place
    seconds_per_mm_step: float


class Jogger:
    """Queues what the keys ask for. `changed` is called after each job."""

    def __init__(self, page: Page, changed: Callable[[], object]) -> None:
        self.plotter: Whereabouts | None = None
        self.reading: dict[str, Any] | None = None
        self.looking = False
        self._page = page
        self._changed = changed
        self._queue: list[Place | Jog | _Action] = []
        self._spot: Place | None = None
        self._on_spot_since = 0.0
        self._most_on_spot_s = 0.0
        self._look_job: int | None = None
        self._queued = asyncio.Event()
        self._worker = Refresher(page, self._work)

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def add(self, step: Jog | _Action) -> None:
        """Once the moves before it are done, send a request, or call a function and send any that it returns."""
        self._queue.append(step)
        self._wake()

    def nudge(self, right_mm: float, down_mm: float) -> None:
        ahead_mm = sum(abs(step[0]) + abs(step[1]) for step in self._queue if isinstance(step, tuple))
        if ahead_mm + abs(right_mm) + abs(down_mm) > _MOST_AHEAD_MM:
            return
        last = self._queue[-1] if self._queue else None
        if isinstance(last, tuple) and last[0] * right_mm + last[1] * down_mm > 0:  # the same way again
            self._queue[-1] = (last[0] + right_mm, last[1] + down_mm)
        else:
            self._queue.append((right_mm, down_mm))
        self._wake()

    def look(self, on: bool) -> None:
        if on:
            self._most_on_spot_s = self._page.box.home.load_config().safety.max_seconds_on_spot
        self.looking, self._spot = on, None
        self._wake()

    def halt(self) -> None:
        self._queue.clear()
        self.looking = False
        self._interrupt()

    def require_position(self) -> Place | None:
        """Where the head is. If that is unknown, the user is told what to do."""
        if self.plotter is not None and self.plotter.position_mm is not None:
            return self.plotter.position_mm
        self.halt()
        self._page.box.say("The plotter does not know where its head is. Press h to home it.")
        return None

    def _wake(self) -> None:
        self._interrupt()
        self._worker.request()

    def _interrupt(self) -> None:
        """A reading can take seconds, and no key should wait for it."""
        self._queued.set()
        if self._look_job is not None:
            self._page.box.jobs.dismiss(self._look_job)

    def _look_began(self, job: JobStatus) -> None:
        self._look_job = job.number
        if self._queued.is_set():
            self._interrupt()

    async def _work(self) -> None:
        try:
            while self._queue or self.looking:
                self._queued.clear()
                if not self._queue:
                    await self._look_once()
                elif self.plotter is None and not isinstance(self._queue[0], Jog):
                    await self._send(Jog())  # the step stays in the queue meanwhile, where `halt` can reach it
                else:
                    await self._take(self._queue.pop(0))
        except Exception:
            self.halt()
            raise
        finally:
            self._changed()

    async def _take(self, step: Place | Jog | _Action) -> None:
        if isinstance(step, tuple):
            await self._move(step)
        elif (request := step if isinstance(step, Jog) else step()) is not None:
            await self._send(request)

    async def _move(self, by_mm: Place) -> None:
        plotter, position = self.plotter, self.require_position()
        if plotter is None or position is None:
            return
        if plotter.can_home:  # stop at the edge, which is kinder than a refusal
            (x, y), (width, height) = position, plotter.travel_mm
            by_mm = (min(max(by_mm[0], -x), width - x), min(max(by_mm[1], -y), height - y))
        await self._send(Jog(by_mm=by_mm))

    def _seconds_on_spot(self) -> float:
        """Each look lights the lamp anew, so the station's own limit does not span them. A tiny move is no move."""
        place = (self.plotter and self.plotter.position_mm) or self._spot or (0.0, 0.0)
        if self._spot is None or math.dist(place, self._spot) > SPOT_FWHM_MM:
            self._spot, self._on_spot_since = place, time.monotonic()
        return time.monotonic() - self._on_spot_since

    async def _look_once(self) -> None:
        if self._seconds_on_spot() > self._most_on_spot_s:
            self.looking = False
            self._page.box.say("The lamp is off, to spare the sample. Press l for more.")
            return
        box = self._page.box
        try:
            reading = await box.jobs.carry_out(Jog(look=True), box.simulation, self._look_began)
        finally:
            self._look_job = None
        if reading is not None:
            self.reading, self.plotter = reading, msgspec.convert(reading, Whereabouts)
            self._changed()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._queued.wait(), _LOOK_REST_S)
        elif not self._queued.is_set():  # it failed, or was stopped from elsewhere
            self.halt()

    async def _send(self, request: Jog) -> None:
        box = self._page.box
        result = await box.jobs.carry_out(request, box.simulation)
        if result is None:
            self.halt()
            had_position = self.plotter is not None and self.plotter.position_mm is not None and not request.home
            self.plotter = None  # it may have stopped anywhere
            if had_position and box.jobs.latest is not None and box.jobs.latest.state == "stopped" and request != Jog():
                await self._send(Jog())
        else:
            self.plotter = msgspec.convert(result, Whereabouts)
        self._changed()
