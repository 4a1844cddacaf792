"""What a scan stores in its run folder, and how that becomes a cube again."""

import itertools
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from hsbox.config import AxesConfig, Method
from hsbox.errors import InputError
from hsbox.files import to_json
from hsbox.layers.acquisition import Acquisition, brightness, to_spectra
from hsbox.layers.scan.plan import Raster
from hsbox.physics.cube import Cube
from hsbox.runs.folder import Run
from hsbox.runs.journal import JournalReader, JournalWriter

JOURNAL_FILE = "journal.bin"
_READING, _EVENT = 1, 2
_READING_HEAD = struct.Struct("<IId?")  # cell, stretch, rig seconds, saturated; the device's own bytes follow
_BATCH = 1024


class ScanSettings(msgspec.Struct, frozen=True, kw_only=True):
    """The `settings` of a scan's run.json."""

    raster: Raster
    acquisition: Acquisition
    method: Method
    passes: int = 1
    lamp_level: int = 0  # the lamp's photodiode at the start
    frame: str  # the stage's coordinates in which the origin was given
    # A stretch is the readings between two checks. Those of a failed check stay in the journal, but are not used.
    discarded_stretches: tuple[int, ...] = ()
    unchecked_from: int = 0  # the first stretch that no check has vouched for
    scales: tuple[tuple[int, float], ...] = ()  # (first stretch, factor): evens out a change of lamp between sittings
    axes: AxesConfig
    simulation: dict[str, Any] | None = None

    @classmethod
    def of(cls, run: Run) -> Self:
        if run.record.kind != "scan":
            raise InputError(
                f"Run {run.path.name} is a {run.record.kind}, not a scan.", "Pick a scan from `hsbox runs`."
            )
        try:
            return msgspec.convert(run.record.settings, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"The settings of {run.path} are damaged: {error}.", "Restore its run.json.") from error

    def without(self, stretches: Iterable[int]) -> Self:
        discarded = tuple(sorted({*self.discarded_stretches, *stretches}))
        return msgspec.structs.replace(self, discarded_stretches=discarded)

    @property
    def scale(self) -> float:
        """The factor for readings taken from now on."""
        return self.scales[-1][1] if self.scales else 1.0

    @property
    def readings_per_point(self) -> int:
        return self.acquisition.scans_per_point * self.passes


class Entry(NamedTuple):
    cell: int
    stretch: int
    seconds: float
    saturated: bool
    raw: bytes


def write_reading(journal: JournalWriter, entry: Entry) -> None:
    journal.append(_READING, _READING_HEAD.pack(*entry[:4]) + entry.raw)


def write_event(journal: JournalWriter, seconds: float, text: str) -> None:
    journal.append(_EVENT, to_json([round(seconds, 1), text]))


class Recording:
    """The mean reading of each cell so far. `refresh` reads only what is new, so it can follow a live scan.

    With `levels_only`, each spectrum shrinks to one brightness, which is all that a running scan needs.
    """

    settings: ScanSettings

    def __init__(self, run: Run, *, levels_only: bool = False) -> None:
        self.run = run
        self._levels_only = levels_only
        self._start_over(ScanSettings.of(run))
        self.refresh()

    def refresh(self) -> bool:
        """Take in new records. True if there were any."""
        settings = ScanSettings.of(Run(self.run.path))
        if settings.discarded_stretches != self.settings.discarded_stretches:
            self._start_over(settings)
        self.settings = settings
        entries, changed = self._new_entries(), False
        while batch := list(itertools.islice(entries, _BATCH)):
            self._add(batch)
            changed = True
        return changed

    @property
    def points(self) -> int:
        return int(np.count_nonzero(self.counts))

    def cube(self) -> Cube:
        """The scan as it stands, NaN where it has not been. Its values change with the next `refresh`."""
        raster = self.settings.raster
        if self._means is None:
            raise InputError(f"Run {self.run.path.name} holds no points yet.", "Finish it with `hsbox scan --resume`.")
        return Cube(
            self._means.reshape(raster.rows, raster.columns, -1),
            self._wavelengths_nm,
            raster.step_mm,
            self._saturated.reshape(raster.rows, raster.columns),
            simulated=self.run.record.simulated,
        )

    def levels(self) -> NDArray[np.float64]:
        """(rows, columns) of brightness, NaN where unmeasured or saturated."""
        levels = np.full(len(self.counts), np.nan)
        if self._means is not None:
            levels[~self._saturated] = self._means[~self._saturated].mean(axis=1)
        return levels.reshape(self.stretches.shape)

    @property
    def next_stretch(self) -> int:
        """A stretch number that no reading has and no setting has ruled on."""
        settings = self.settings
        return max(self._last_stretch, settings.unchecked_from - 1, *settings.discarded_stretches) + 1

    def store(self, settings: ScanSettings) -> None:
        """Replace the run's settings."""
        self.run.update(settings=msgspec.to_builtins(settings))
        self.refresh()

    def _start_over(self, settings: ScanSettings) -> None:
        self.settings = settings
        self.counts = np.zeros(settings.raster.points, np.int64)
        self.seconds = 0.0  # rig time at the last record
        self._last_stretch = -1
        self.events: list[tuple[float, str]] = []
        self._reader = JournalReader(self.run.path / JOURNAL_FILE)
        self._saturated = np.zeros(settings.raster.points, bool)
        self.stretches = np.zeros((settings.raster.rows, settings.raster.columns), np.int64)  # of each last reading
        self._means: NDArray[np.float32] | None = None
        self._wavelengths_nm: NDArray[np.float64] | None = None

    def _new_entries(self) -> Iterator[Entry]:
        discarded = set(self.settings.discarded_stretches)
        for kind, payload in self._reader.read():
            if kind == _EVENT:
                self.events.append(msgspec.json.decode(payload, type=tuple[float, str]))
                self.seconds = self.events[-1][0]
            elif kind == _READING:
                cell, stretch, self.seconds, saturated = _READING_HEAD.unpack_from(payload)
                if cell >= len(self.counts):
                    raise InputError(f"The journal of {self.run.path} is from another scan.", "Restore the whole run.")
                self._last_stretch = stretch
                if stretch not in discarded:
                    yield Entry(cell, stretch, self.seconds, saturated, payload[_READING_HEAD.size :])

    def _add(self, batch: Sequence[Entry]) -> None:
        raws = [entry.raw for entry in batch]
        values: NDArray[Any]
        if self._levels_only:
            values = brightness(self.settings.acquisition, raws)[:, None]
        else:
            self._wavelengths_nm, values = to_spectra(self.settings.acquisition, raws)
        if self._means is None:
            self._means = np.full((len(self.counts), values.shape[1]), np.nan, np.float32)
        each, stretches = np.array([entry[:2] for entry in batch]).T
        if self.settings.scales:
            firsts, factors = zip((0, 1.0), *self.settings.scales, strict=True)
            values = values * np.array(factors)[np.searchsorted(firsts, stretches, "right") - 1, None]
        order = np.argsort(each, kind="stable")
        cells, starts, added = np.unique(each[order], return_index=True, return_counts=True)
        totals = np.add.reduceat(values[order], starts, dtype=np.float64)
        totals += np.nan_to_num(self._means[cells]) * self.counts[cells, None]
        self.counts[cells] += added
        self._means[cells] = totals / self.counts[cells, None]
        self._saturated[[entry.cell for entry in batch if entry.saturated]] = True
        self.stretches.flat[each] = stretches
