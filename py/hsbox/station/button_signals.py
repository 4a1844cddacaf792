"""The panel's language: presses out of a bouncing contact, and blinks for each state."""

from enum import Enum
from typing import Literal

Press = Literal["short", "long"]

_DEBOUNCE_S = 0.025
_BEAT_S = 0.1


class Light(Enum):
    """Each pattern repeats, at a tenth of a second a character."""

    READY = "#"
    BUSY = "#####....."
    PAUSED = "#..................."
    DONE = "##################.."
    SAFE_TO_UNPLUG = "#..#..#............."
    ERROR = "#."

    def lit(self, now: float) -> bool:
        return self.value[int(now / _BEAT_S) % len(self.value)] == "#"


class PressDetector:
    """A short press counts on release, a long one as soon as it has lasted long enough."""

    def __init__(self, long_press_s: float) -> None:
        self._long_press_s = long_press_s
        self._level = True  # a button that is stuck down at the start must be released first
        self._level_since = 0.0
        self._ready = False
        self._down_since: float | None = None

    def update(self, now: float, pressed: bool) -> Press | None:
        """Give the contact's level, sampled every few hundredths of a second."""
        if pressed != self._level:
            self._level, self._level_since = pressed, now
        if now - self._level_since < _DEBOUNCE_S:
            return None
        if not pressed:
            was_down, self._down_since, self._ready = self._down_since is not None, None, True
            return "short" if was_down else None
        if self._ready:
            self._ready, self._down_since = False, self._level_since
        if self._down_since is not None and now - self._down_since >= self._long_press_s:
            self._down_since = None
            return "long"
        return None
