"""A run, loaded for a close look. Loading it and making its pictures are slow, and belong in a thread."""

import functools
import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.layers.algorithm1 import normalise
from hsbox.layers.extract import Extraction, extract
from hsbox.loading import load_cube
from hsbox.physics.colour import encode_srgb
from hsbox.runs.folder import Run
from hsbox.tui.pictures import LARGEST_SIDE, picture_of, spectrum_graph, stored_picture
from hsbox.tui.run_actions import describe_outcome, title_of
from hsbox.tui.widgets.painting import grey
from hsbox.tui.widgets.plot import Graph
from hsbox.tui.words import Part, fact

_HISTOGRAM_BINS = 32
_MOST_NAMED_BANDS = 12


class Pane(NamedTuple):
    title: str
    values: NDArray[Any] | None
    note: str = ""


class Study(ABC):
    """What scans and photographs have in common."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.cube = load_cube(run.path)
        self.bands: int = self.cube.values.shape[2]

    @abstractmethod
    def overview(self) -> list[Pane]: ...

    def band(self, index: int) -> list[Pane]:
        nm = self.cube.wavelengths_nm
        name = f"Band {index + 1} of {self.bands}" + ("" if nm is None else f": {nm[index]:.0f} nm")
        trusted = self.cube.good_bands is None or self.cube.good_bands[index]
        return [Pane(name if trusted else f"{name} (too little light to trust)", self._band_picture(index))]

    def spectrum(self, row: int, column: int, band: int | None) -> Graph:
        step = self.cube.step_mm
        place = f"{(column + 0.5) * step:g}, {(row + 0.5) * step:g} mm" if step else f"pixel {column}, {row}"
        marked = () if band is None else (band,)
        return spectrum_graph(f"Spectrum at {place}", self.cube.wavelengths_nm, self.cube.values[row, column], *marked)

    @abstractmethod
    def graphs(self) -> list[Graph]:
        """The graphs of the whole run."""

    @abstractmethod
    def describe(self) -> list[Part]: ...

    @abstractmethod
    def _band_picture(self, index: int) -> NDArray[Any]: ...


class ScanStudy(Study):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.extraction = extract(self.cube, run.record.settings["method"])

    @functools.cached_property
    def _ours(self) -> Extraction:
        return self.extraction if self.extraction.method == "best" else extract(self.cube, "best")

    @functools.cached_property
    def _papers(self) -> Extraction:
        return self.extraction if self.extraction.method == "paper" else extract(self.cube, "paper")

    def overview(self) -> list[Pane]:
        return [Pane(title_of(self.run), picture_of(self.extraction))]

    def comparison(self) -> list[Pane]:
        paper = f"The paper's method: {len(self._papers.selected_bands)} of {self.bands} bands"
        return [Pane("Our method", picture_of(self._ours)), Pane(paper, picture_of(self._papers))]

    def inference(self, split: bool) -> list[Pane]:
        """Enhance or separate, store the result in the run, and return it beside what was measured."""
        from hsbox.layers.enhance.separate import separate
        from hsbox.layers.enhance.sharpen import enhance
        from hsbox.report.enhance import write_enhancement
        from hsbox.report.layers import Facts

        ours = self._ours
        measured = np.where(ours.measured & ~ours.saturated, ours.linear, np.nan)
        layers = (separate if split else enhance)(measured, ours.step_mm, has_ink=ours.content_found)
        layers = layers if split else layers[None]
        folder = self.run.path / ("separated" if split else "enhanced")
        write_enhancement(measured, layers, folder, Facts(title_of(self.run), ours.step_mm, ours.simulated))
        titles = ("Layer 1", "Layer 2") if split else ("Enhanced",)
        notes = ("Nothing was found to enhance.", "There is no second layer.")
        inferred = [
            Pane(f"{title} (inferred by a network)", layer if layer.any() else None, note)
            for title, layer, note in zip(titles, layers, notes, strict=False)
        ]
        return [Pane("Measured", picture_of(self._ours)), *inferred]

    def graphs(self) -> list[Graph]:
        ours, papers, nm = self._ours, self._papers, self.cube.wavelengths_nm
        usable = ours.measured & ~ours.saturated
        mean = self.cube.values[usable].mean(axis=0) if usable.any() else np.full(self.bands, np.nan)
        return [
            _histogram("Histogram, paper to ink", self.extraction.image[usable]),
            spectrum_graph("Bands that the paper selects", nm, mean, *papers.selected_bands),
            spectrum_graph("Our weight of each band", nm, ours.band_weights),
        ]

    def describe(self) -> list[Part]:
        extraction, selected = self.extraction, self._papers.selected_nm
        named = ", ".join(f"{nm:.0f}" for nm in selected[:_MOST_NAMED_BANDS])
        more = f" and {len(selected) - _MOST_NAMED_BANDS} more" * (len(selected) > _MOST_NAMED_BANDS)
        *verdict, reason = describe_outcome(self.run.record.results | extraction.summary())
        raster, acquisition = (self.run.record.settings[name] for name in ("raster", "acquisition"))
        return [
            *verdict,
            *([] if self.run.state == "complete" else [(self._unfinished(), "$key")]),
            *([] if extraction.content_found else [reason]),
            fact("Region", "{:g} x {:g} mm at {:g} mm".format(*raster["size_mm"], raster["step_mm"])),
            fact("Profile", f"{acquisition['profile']}, {self.bands} bands"),
            fact("Signal", f"{extraction.signal_to_noise:.1f} x the noise"),
            fact("Contrast", f"{extraction.mean_difference:.2f} (mean difference)"),
            *([reason] if extraction.content_found else []),
            f"The paper's method selects {named} nm{more}.",
            *extraction.notes,
        ]

    def _unfinished(self) -> str:
        measured = self.extraction.measured
        return f"Unfinished: {int(measured.sum()):,} of {measured.size:,} points."

    def _band_picture(self, index: int) -> NDArray[Any]:
        measured = self.extraction.measured
        return np.where(
            measured, normalise(self.cube.values[..., index], measured & ~self.extraction.saturated), np.nan
        )


class PhotoStudy(Study):
    def __init__(self, run: Run) -> None:
        if run.state != "complete":
            raise InputError(f"Run {run.path.name} holds no photograph.", run.record.problem or "Take another.")
        super().__init__(run)
        stride = math.ceil(max(self.cube.values.shape[:2]) / LARGEST_SIDE)
        self._small = self.cube.values[::stride, ::stride]
        # One white for all bands, so that they can be compared.
        self._sample = np.nan_to_num(np.asarray(self._small[::8, ::8], np.float32))
        self._white = max(float(np.percentile(self._sample, 99.5)), 1e-12)

    def overview(self) -> list[Pane]:
        return [Pane(title_of(self.run), stored_picture(self.run), "This run has no preview.")]

    def graphs(self) -> list[Graph]:
        return [
            _histogram("Histogram of all bands", self._sample / self._white),
            spectrum_graph("Mean spectrum", self.cube.wavelengths_nm, self._sample.mean(axis=(0, 1))),
        ]

    def describe(self) -> list[Part]:
        (rows, columns, bands), results = self.cube.values.shape, self.run.record.results
        return [
            fact("Size", f"{columns} x {rows} pixels"),
            fact("Bands", str(bands)),
            fact("Exposure", f"{results['frames']} x {results['exposure_ms']:.3g} ms"),
            *results["notes"],
        ]

    def _band_picture(self, index: int) -> NDArray[Any]:
        return grey(encode_srgb(np.nan_to_num(np.asarray(self._small[..., index], np.float32)), self._white))


def open_study(run: Run) -> Study:
    run = Run(run.path)  # as it is now, not as the list saw it
    return ScanStudy(run) if run.record.kind == "scan" else PhotoStudy(run)


def _histogram(title: str, values: NDArray[Any]) -> Graph:
    counts, _ = np.histogram(values.clip(0, 1), _HISTOGRAM_BINS, (0, 1))
    return Graph(title, np.linspace(0, 1, _HISTOGRAM_BINS).tolist(), counts.tolist())
