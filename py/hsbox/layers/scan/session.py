"""One sitting of a scan: it measures whatever its run still lacks."""

import itertools
import shutil
from pathlib import Path

import numpy as np

from hsbox.config import Profile
from hsbox.errors import HsboxError, SafetyError, StorageError
from hsbox.layers.acquisition import Acquisition
from hsbox.layers.profiles import seconds_per_point_range
from hsbox.layers.scan.head import Head
from hsbox.layers.scan.plan import Raster
from hsbox.layers.scan.proof import match_position
from hsbox.layers.scan.recording import Entry, Recording, write_event, write_reading
from hsbox.layers.scan.reference import Reference, check_stray_light
from hsbox.layers.scan.stage import Stage
from hsbox.runs.journal import JournalWriter

_SPARE_BYTES = 32 * 2**20
_PATCHES_TO_PROVE = 6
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
        self._stretch = max((recording.last_stretch, *recording.settings.discarded_stretches)) + 1
        self._stretch = max(self._stretch, recording.settings.unchecked_from)
        head.log = head.heat.log = self.log

    @property
    def seconds(self) -> float:
        """Rig time over all sittings."""
        return self._head.stage.clock.now() - self._time_zero

    def log(self, text: str) -> None:
        write_event(self._journal, self.seconds, text)

    def regain_position(self, position_known: bool) -> None:
        """Check old points before adding to them. Unless `position_known`, the points must prove the position."""
        recording = self._recording
        unchecked_from = recording.settings.unchecked_from
        patches = 1 if position_known else _PATCHES_TO_PROVE
        checked = recording.levels(lambda stretch: stretch < unchecked_from)
        recent = recording.levels(lambda stretch: stretch >= unchecked_from)
        match = match_position(self._head, self._raster, checked, patches)
        if match != "different":
            recent_match = match_position(self._head, self._raster, recent, 1 if match == "same" else patches)
            if match == "unclear":
                match = recent_match
            elif recent_match == "different":
                self._discard(
                    unchecked_from, "The last points do not fit the earlier ones, and will be measured again."
                )
        if match == "different":
            self._head.stage.distrust()
            raise SafetyError(
                "Points measured again do not match the scan: the head or the sample is not where it was.",
                "Put the sample back, and on a plotter with no switches jog the head to the scan's top-left corner.",
            )
        if match == "unclear" and not position_known and recording.points:
            self._discard(0, "The points so far show too little to prove the position, so all will be measured again.")

    def measure(self, reference_interval_s: float) -> None:
        """Measure each cell that is short of readings, checking the reference spots at intervals in a long scan."""
        head, raster, settings = self._head, self._raster, self._recording.settings
        missing = np.maximum(settings.readings_per_point - self._recording.counts, 0)
        total = int(np.count_nonzero(missing))
        pace = seconds_per_point(head.stage, raster, head.acquisition)
        reference = None
        if total * pace > reference_interval_s:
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

    def _measure_cell(self, cell: int, readings: int, following: int | None) -> None:
        place = self._raster.place(cell)
        for left in reversed(range(readings)):
            leave = following is not None and left == 0 and self._head.acquisition.overlap
            reading = self._head.read(place, self._raster.place(following or 0) if leave else None)
            write_reading(self._journal, Entry(cell, self._stretch, self.seconds, reading.saturated, reading.raw))

    def _check(self, reference: Reference, more_to_come: bool) -> None:
        recording = self._recording
        fault: HsboxError | None = reference.fault()
        if fault is not None:
            self._discard(self._stretch, f"{fault.cause} The points since the last check will be measured again.")
            self._head.stage.distrust()
            raise fault
        self._stretch += 1
        self.log(f"The reference spots are unchanged. Hottest so far: {self._head.heat.hottest_c:.1f} °C.")
        recording.settings.stored(recording.run, unchecked_from=self._stretch)
        recording.refresh()
        if more_to_come:
            reference.improve(recording.levels())

    def _discard(self, first_stretch: int, reason: str) -> None:
        recording = self._recording
        discarded = {*recording.settings.discarded_stretches, *range(first_stretch, self._stretch + 1)}
        self._stretch += 1
        recording.settings.stored(recording.run, discarded_stretches=tuple(sorted(discarded)))
        recording.refresh()
        self.log(reason)
        self._job.notice(reason)
