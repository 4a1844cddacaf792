"""Keeping the lamp from overheating the sample or the spectrometer."""

import math
from collections.abc import Callable

from hsbox.config import SafetyConfig
from hsbox.devices.nirscan.driver import Spectrometer
from hsbox.errors import SafetyError
from hsbox.job import Job
from hsbox.layers.scan.plan import Place
from hsbox.layers.scan.stage import Stage

_HEATED_RADIUS_MM = 1.7  # the width of the lit spot
_REST_STEP_S = 0.2


class HeatGuard:
    """Enforces the limit on time over one spot and the temperature cut-off, and keeps the extremes for the log."""

    def __init__(self, stage: Stage, spectrometer: Spectrometer, safety: SafetyConfig, job: Job) -> None:
        self.log: Callable[[str], object] = job.notice
        self.hottest_c = -math.inf
        self.longest_on_spot_s = 0.0
        self._stage = stage
        self._spectrometer = spectrometer
        self._safety = safety
        self._job = job
        self._spot: Place = (math.inf, math.inf)
        self._since = stage.clock.now()

    def before_reading(self, seconds: float) -> None:
        """Call with the head in place. Rests the lamp first if a reading this long would pass the limit."""
        clock, limit_s = self._stage.clock, self._safety.max_seconds_on_spot
        place = self._stage.place_at(clock.now())
        if math.dist(place, self._spot) > _HEATED_RADIUS_MM:
            self._spot, self._since = place, clock.now()
        elif self._spectrometer.lamp_lit and clock.now() + seconds - self._since > limit_s:
            self._rest(limit_s)
        if not self._spectrometer.lamp_lit:
            self._since = clock.now()
        self.longest_on_spot_s = max(self.longest_on_spot_s, clock.now() + seconds - self._since)

    def check_temperature(self, temperature_c: float) -> None:
        self.hottest_c = max(self.hottest_c, temperature_c)
        if temperature_c > self._safety.max_temperature_c:
            raise SafetyError(
                f"The spectrometer is at {temperature_c:.0f} °C, "
                f"over the cut-off of {self._safety.max_temperature_c:g} °C.",
                "Let it cool, and give the enclosure more air.",
            )

    def _rest(self, seconds: float) -> None:
        self._spectrometer.lamp_off()
        self.log(f"Lamp off for {seconds:g} s: it had reached the limit on time over one spot.")
        for _ in range(math.ceil(seconds / _REST_STEP_S)):
            self._job.checkpoint()
            self._stage.clock.sleep(_REST_STEP_S)
