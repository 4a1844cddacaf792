"""The virtual rig's clock."""

import time

# A host that falls further behind than this (a pause, a busy processor) does not race to catch up.
_MAX_LAG_S = 0.25


class VirtualClock:
    """Time that passes only in `sleep`: as fast as possible, or paced at `speed` times real time.

    Virtual devices have no threads. They work out their state from `now()` when spoken to, and a read
    that has to wait calls `sleep`.
    """

    def __init__(self, speed: float | None = None) -> None:
        self._now = 0.0
        self._speed = speed
        self._due = time.monotonic()

    def now(self) -> float:
        return self._now

    def sleep(self, seconds: float) -> None:
        if seconds <= 0:
            return
        self._now += seconds
        if self._speed is not None:
            real_now = time.monotonic()
            self._due = max(self._due, real_now - _MAX_LAG_S) + seconds / self._speed
            time.sleep(max(self._due - real_now, 0.0))
