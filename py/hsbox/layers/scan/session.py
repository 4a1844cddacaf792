"""One sitting of a scan: it measures whatever its run still lacks."""

import itertools
import shutil
from pathlib import Path

import msgspec
import numpy as np

from hsbox.config import Profile
from hsbox.errors import StorageError
from hsbox.layers.acquisition import Acquisition
from hsbox.layers.profiles import seconds_per_point_range
from hsbox.layers.scan.head import Head
from hsbox.layers.scan.plan import Raster
from hsbox.layers.scan.recording import Entry, Recording, write_event, write_reading
from hsbox.layers.scan.reference import Reference, check_stray_light
from hsbox.layers.scan.stage import Stage
from hsbox.runs.journal import JournalWriter

_SPARE_BYTES = 32 * 2**20
_TYPICAL_MM_STEP_S = 0.18
_PRIOR_POINTS = 10  # how many points' worth of trust the planned pace gets against the measured one


def seconds_per_point(stage: Stage, raster: Raster, acquisition: Acquisition) -> float:
    return acquisition.seconds_per_point + stage.move_seconds(raster.step_mm)


def expected_seconds(raster: Raster, profile: Profile, seconds_per_mm_step: float | None) -> tuple[float, float]:
    """The least and the most that a scan can take, before the sample has been probed."""
    # So short a move is all acceleration, and its time goes with the root of its length.
    move_s = (seconds_per_mm_step or _TYPICAL_MM_STEP_S) * raster.step_mm**0.5
    least, most = seconds_per_point_range(profile)
    return raster.points * (least + move_s), raster.points * (most + move_s)


def require_space(folder: Path, points: int, acquisition: Acquisition) -> None:
    """Refuse a scan whose journal, cube and pictures might not fit."""
    bands = sum(section.points for section in acquisition.config.sections)
    reading_bytes = 600 + 5 * bands  # headers, and four bytes for each pattern, padding and black sample
    needed = points * (acquisition.scans_per_point * reading_bytes + 4 * bands + 100) + _SPARE_BYTES
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise StorageError(
            f"The scan needs {needed / 1e6:.0f} MB, and {folder} has {free / 1e6:.0f} MB free.",
            "Export old runs, and remove them with `hsbox runs --delete RUN`.",
        )


class Session:
    """`started` is the clock's time at the start of the job, so that probing counts as rig time."""

    def __init__(self, recording: Recording, journal: JournalWriter, head: Head, started: float) -> None:
        self._recording = recording
        self._journal = journal
        self._head = head
        self._job = head.job
        self._raster = recording.settings.raster
        self._time_zero = started - recording.seconds
        self._stretch = recording.next_stretch
        head.log = head.heat.log = self.log

    @property
    def seconds(self) -> float:
        """Rig time over all sittings."""
        return self._head.stage.clock.now() - self._time_zero

    def log(self, text: str) -> None:
        write_event(self._journal, self.seconds, text)

    def measure(self, reference_interval_s: float) -> None:
        """Measure each cell that is short of readings, checking the reference spots at intervals in a long scan."""
        head, raster, settings = self._head, self._raster, self._recording.settings
        missing = np.maximum(settings.readings_per_point - self._recording.counts, 0)
        total = int(np.count_nonzero(missing))
        pace = seconds_per_point(head.stage, raster, head.acquisition)
        reference = None
        if total and raster.points * pace > reference_interval_s:
            self._job.progress("Checking for stray light")
            head.stage.move(raster.place(int(missing.argmax())))
            check_stray_light(head)
            reference = Reference(head, raster)
        cells = itertools.chain((cell for cell in raster.serpentine() if missing[cell]), [None])
        began = checked = self.seconds
        for done, (cell, following) in enumerate(itertools.pairwise(cells)):
            assert cell is not None
            measured_pace = (self.seconds - began + _PRIOR_POINTS * pace) / (done + _PRIOR_POINTS)
            self._job.progress("Scanning", raster.points - total + done, raster.points, (total - done) * measured_pace)
            self._measure_cell(cell, int(missing[cell]), following)
            if reference is not None and (following is None or self.seconds - checked > reference_interval_s):
                self._check(reference, more_to_come=(total - done) * pace > reference_interval_s / 2)
                checked = self.seconds
        self._vouch()

    def _measure_cell(self, cell: int, readings: int, following: int | None) -> None:
        place = self._raster.place(cell)
        for left in reversed(range(readings)):
            leave = following is not None and left == 0 and self._head.acquisition.overlap
            reading = self._head.read(place, self._raster.place(following or 0) if leave else None)
            write_reading(self._journal, Entry(cell, self._stretch, self.seconds, reading.saturated, reading.raw))

    def _check(self, reference: Reference, more_to_come: bool) -> None:
        recording = self._recording
        if (fault := reference.fault()) is not None:
            recording.store(recording.settings.without([self._stretch]))
            self._job.notice("The points since the last check will be measured again.")
            self._head.stage.distrust()
            raise fault
        self.log(f"The reference spots are unchanged. Hottest so far: {self._head.heat.hottest_c:.1f} °C.")
        self._vouch()
        if more_to_come:
            reference.improve(recording.levels())

    def _vouch(self) -> None:
        self._stretch += 1
        self._recording.store(msgspec.structs.replace(self._recording.settings, unchecked_from=self._stretch))
