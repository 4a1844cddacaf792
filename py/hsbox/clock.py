"""Time as drivers and jobs see it, so that the virtual rig can supply its own."""

import time
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """Seconds from an arbitrary start. Never runs backwards."""

    def sleep(self, seconds: float) -> None:
        """Let `seconds` pass; a negative amount returns at once."""


class SystemClock:
    """Monotonic time: a Pi's wall clock jumps when the network arrives."""

    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(max(seconds, 0.0))
