"""Short measurements on the sample itself, from which a scan's settings are chosen."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hsbox.clock import Clock
from hsbox.devices.nirscan.driver import GAINS, Reading, Spectrometer
from hsbox.devices.nirscan.errors import ScanFailed
from hsbox.formats.nirscan.scan import parse_scan
from hsbox.job import Job
from hsbox.layers.acquisition import Acquisition, lit_and_dark, to_spectra
from hsbox.layers.recipes import Recipe
from hsbox.physics.detector import MAX_GAIN, POINT_COLUMNS

_ATTEMPTS = 4
_TRIAL_GAINS = (MAX_GAIN, 8, GAINS[0])
_SCANS_FOR_SCATTER = 4
_NOISE_ERROR = 0.1  # how well a trial knows its noise
_WELL_KNOWN = 20  # a level this many times its error needs no more scans
_NM_PER_COLUMN = 1.17
_TOLERANCE, _SIGMAS = 0.4, 6


@dataclass(frozen=True)
class Trial:
    """Some scans of one spot with one recipe. Counts are at the highest gain."""

    acquisition: Acquisition
    raws: list[bytes]
    saturated: bool
    seconds: float  # of one scan
    level: float
    noise: float  # of one scan's level
    peak: float  # the largest raw sample

    @property
    def error(self) -> float:
        return self.noise / math.sqrt(len(self.raws))

    def rate(self, sigmas: float = 0.0) -> float:
        """Signal to noise in one second, moved by so many times its error."""
        level = max(self.level, 0)
        return (level + sigmas * math.hypot(self.error, _NOISE_ERROR * level)) / self.noise / math.sqrt(self.seconds)

    def beats(self, other: "Trial", sigmas: float) -> bool:
        return self.rate(-sigmas) > other.rate(sigmas)

    def agrees_with(self, other: "Trial") -> bool:
        """Whether two trials of the same bands saw the same light."""
        return _agree(self.level, other.level, math.hypot(self.error, other.error))

    def fits_spectrum(self, plain: "Trial") -> bool:
        """Whether these bands hold the light that an ordinary spectrum of the same spot shows there."""
        centres, spectra = to_spectra(self.acquisition, self.raws)
        nm, reference = to_spectra(plain.acquisition, plain.raws)
        width = max(section.width_px for section in self.acquisition.config.sections)
        inside = np.abs(nm[:, None] - centres) <= width * _NM_PER_COLUMN / 2
        expected = reference @ (inside / np.maximum(inside.sum(axis=0), 1)).sum(axis=1) * width / POINT_COLUMNS
        measured = spectra.sum(axis=1, dtype=np.float64)
        error = math.hypot(_error_of_mean(measured), _error_of_mean(expected))
        return _agree(float(measured.mean()), float(expected.mean()), error)


class Probe:
    """Scans where the head stands."""

    def __init__(
        self, spectrometer: Spectrometer, clock: Clock, job: Job, before_scan: Callable[[float], object]
    ) -> None:
        self._spectrometer = spectrometer
        self._clock = clock
        self._job = job
        self._before_scan = before_scan

    def measure(self, recipe: Recipe, least: int = _SCANS_FOR_SCATTER, most: int = 8) -> Trial:
        """As many scans as the light needs, at the highest of a few gains that does not clip."""
        for gain in _TRIAL_GAINS:
            acquisition = Acquisition("probe", recipe.config, gain, 1, recipe.dark_sections, True, recipe.seconds)
            trial = self._measure_at(acquisition, least, most)
            if not trial.saturated:
                break
        return trial

    def _measure_at(self, acquisition: Acquisition, least: int, most: int) -> Trial:
        raws: list[bytes] = []
        quickest = math.inf
        while True:
            reading, seconds = self._scan(acquisition)
            raws.append(reading.raw)
            quickest = min(quickest, seconds)
            if reading.saturated or len(raws) >= least:
                trial = _summarise(acquisition, raws, reading.saturated, quickest)
                if reading.saturated or len(raws) >= most or trial.level > _WELL_KNOWN * trial.error:
                    return trial

    def _scan(self, acquisition: Acquisition) -> tuple[Reading, float]:
        """A reading, and the time for which it keeps the head in place."""
        spectrometer, attempts = self._spectrometer, 0
        while True:
            self._job.checkpoint(spectrometer.lamp_off)
            spectrometer.apply(acquisition.config)
            self._before_scan(acquisition.seconds_per_point)
            spectrometer.lamp_on(acquisition.gain)
            try:
                began = self._clock.now()
                spectrometer.start()
                spectrometer.wait()
                seconds = self._clock.now() - began
                return spectrometer.read(), seconds
            except ScanFailed:
                attempts += 1
                if attempts == _ATTEMPTS:
                    raise


def _summarise(acquisition: Acquisition, raws: list[bytes], saturated: bool, seconds: float) -> Trial:
    _, lit, dark = next(lit_and_dark(acquisition, raws))
    levels = lit.mean(axis=1) - dark.mean(axis=1)
    # The many dark samples give the noise precisely, if it is white. The scatter between scans says if it is not.
    variance = max(float(dark.var(axis=1, ddof=1).mean()), 1.0) * (1 / lit.shape[1] + 1 / dark.shape[1])
    if len(raws) >= _SCANS_FOR_SCATTER and levels.var(ddof=1) > variance * (1 + 5 * math.sqrt(2 / (len(raws) - 1))):
        variance = float(levels.var(ddof=1))
    peak = max(int(parse_scan(raw).adc.max()) for raw in raws) * MAX_GAIN / acquisition.gain
    return Trial(acquisition, raws, saturated, seconds, float(levels.mean()), math.sqrt(variance), peak)


def _error_of_mean(values: NDArray[np.float64]) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else math.inf


def _agree(one: float, other: float, error: float) -> bool:
    return abs(one - other) <= _TOLERANCE * max(one, other, 0) + _SIGMAS * error
