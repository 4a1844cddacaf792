"""Taking readings at places, without harm to the sample."""

import contextlib
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from hsbox.config import Profile, SafetyConfig
from hsbox.devices.nirscan.driver import Reading, Spectrometer
from hsbox.devices.nirscan.errors import ScanFailed
from hsbox.errors import DeviceError, SafetyError
from hsbox.job import Job
from hsbox.layers.acquisition import Acquisition, brightness
from hsbox.layers.profiles import choose_acquisition
from hsbox.layers.scan.heat import HeatGuard
from hsbox.layers.scan.plan import Place, Raster
from hsbox.layers.scan.stage import Stage

_ATTEMPTS = 4
_PROBE_SPOTS = 6
_DEAD_LAMP = 0.3  # of the brightest that the lamp's own photodiode has read
_WORKING_PHOTODIODE = 200  # some units read a few dozen whatever the lamp does


class Head:
    """The lamp and the spectrometer on the stage. It lights the lamp when needed, so anyone may put it out."""

    def __init__(
        self, stage: Stage, spectrometer: Spectrometer, acquisition: Acquisition, heat: HeatGuard, job: Job
    ) -> None:
        self.stage = stage
        self.acquisition = acquisition
        self.heat = heat
        self.job = job
        self.log: Callable[[str], object] = job.notice
        self.lamp_level = 0  # the most that the lamp's photodiode has read
        self._spectrometer = spectrometer

    def read(self, place: Place, leave_for: Place | None = None) -> Reading:
        """Take one reading, again if it fails. With `leave_for`, the head sets off while the data are fetched."""
        attempts = 0
        while True:
            self.stage.move(place)
            self._light()
            try:
                self._spectrometer.start()
                self._spectrometer.wait()
                if leave_for is not None:
                    self.stage.start_move(leave_for)
                reading = self._spectrometer.read()
            except ScanFailed as error:
                attempts += 1
                if attempts == _ATTEMPTS:
                    raise
                self.log(f"Measured {place[0]:g},{place[1]:g} again: {error.cause}")
                continue
            if self._spectrometer.lamp_lit:  # else the station put it out during a stall, and the reading is dark
                self._check(reading)
                return reading

    def levels(self, places: Sequence[Place], rounds: int = 1) -> NDArray[np.float64]:
        """(places, rounds) of brightness, NaN where the detector clipped."""
        readings = [self.read(place) for place in places for _ in range(rounds)]
        levels = brightness(self.acquisition, [reading.raw for reading in readings])
        levels[[reading.saturated for reading in readings]] = np.nan
        return levels.reshape(len(places), rounds)

    def level_in_the_dark(self) -> float:
        """The brightness with the lamp off, which is all stray light."""
        self._spectrometer.apply(self.acquisition.config)
        self._spectrometer.set_gain(self.acquisition.gain)
        for _ in range(_ATTEMPTS):
            with contextlib.suppress(ScanFailed):  # units often fail a scan in the dark, for want of light
                return float(brightness(self.acquisition, [self._spectrometer.scan_dark().raw])[0])
        return 0.0

    def rest(self) -> None:
        self._spectrometer.lamp_off()

    def _light(self) -> None:
        """Obey a pause or a stop, keep to the limit on heat, and see that the lamp is on."""
        self.job.checkpoint(self._pause)
        self.heat.before_reading(self.acquisition.seconds_per_point / self.acquisition.scans_per_point)
        if not self._spectrometer.lamp_lit:
            self._spectrometer.apply(self.acquisition.config)
            self._spectrometer.lamp_on(self.acquisition.gain)

    def _pause(self) -> None:
        self.rest()
        self.log("Paused, with the lamp off.")

    def _check(self, reading: Reading) -> None:
        self.heat.check_temperature(reading.temperature_c)
        self.lamp_level = max(self.lamp_level, reading.lamp_level)
        if self.lamp_level > _WORKING_PHOTODIODE and reading.lamp_level < _DEAD_LAMP * self.lamp_level:
            raise DeviceError("The lamp has gone dark.", "Check its cable, and replace it if it has blown.")


def prepare_head(
    stage: Stage,
    spectrometer: Spectrometer,
    raster: Raster,
    safety: SafetyConfig,
    job: Job,
    profile: Profile,
    dwell_s: float | None = None,
    full_spectrum: bool = False,
) -> Head:
    """Probe the sample at a few spots of the raster, and return a head that is set up to measure it."""
    if dwell_s is not None and dwell_s > safety.max_seconds_on_spot:
        raise SafetyError(
            f"A dwell of {dwell_s:g} s is over the limit of {safety.max_seconds_on_spot:g} s on one spot.",
            "Use a shorter dwell and --add-pass, or raise safety.max_seconds_on_spot if the sample can take the heat.",
        )
    spots = [raster.place(cell) for cell in dict.fromkeys(raster.spread(_PROBE_SPOTS))]
    heat = HeatGuard(stage, spectrometer, safety, job)
    heat.check_temperature(spectrometer.temperature_c())
    acquisition = choose_acquisition(
        profile,
        spectrometer,
        stage.clock,
        spots,
        stage.move,
        dwell_s=dwell_s,
        full_spectrum=full_spectrum,
        job=job,
        before_scan=heat.before_reading,
    )
    head = Head(stage, spectrometer, acquisition, heat, job)
    head.read(stage.position())  # notes how bright a working lamp is
    return head
