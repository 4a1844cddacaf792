"""Slow random change."""

import math

import numpy as np


class Drift:
    """An Ornstein-Uhlenbeck process: it wanders about 0 with deviation `sd`, and forgets in `memory_s`."""

    def __init__(self, sd: float, memory_s: float, rng: np.random.Generator) -> None:
        self.per_root_second = sd * math.sqrt(2 / memory_s)  # over short times it is a random walk of this size
        self._sd = sd
        self._memory_s = memory_s
        self._rng = rng
        self._time = 0.0
        self._value = sd * rng.standard_normal()

    def at(self, time: float) -> float:
        """The value at `time`, or the latest one if that is past."""
        if time > self._time:
            kept = math.exp((self._time - time) / self._memory_s)
            self._value = self._value * kept + self._sd * math.sqrt(1 - kept**2) * self._rng.standard_normal()
            self._time = time
        return self._value

    def advance(self, time: float, change: float) -> None:
        """Continue from a short path that the caller drew itself."""
        self._value += change - self._value * -math.expm1((self._time - time) / self._memory_s)
        self._time = time
