"""The files that an extraction leaves: the image, its figures and the report."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hsbox.formats.numpy_files import write_array
from hsbox.layers.embed.decode import read_qr
from hsbox.layers.extract import Extraction
from hsbox.report.page import Page
from hsbox.report.picture import picture, plain, save_png
from hsbox.report.plot import Series, plot

_HISTOGRAM_BINS = 40
OUTPUT_FILES = ("image.npy", "image.png", "picture.png", "histogram.png", "selection.png", "report.html")


@dataclass(frozen=True)
class Facts:
    """Where an extraction came from. `details` are further rows for the report."""

    source: str
    step_mm: float | None = None
    simulated: bool = False
    details: Mapping[str, object] = field(default_factory=dict)


def write_extraction(extraction: Extraction, folder: Path, facts: Facts) -> dict[str, Any]:
    """Write `OUTPUT_FILES` into `folder`, and return the summary with the text of any QR code as `qr_text`."""
    folder.mkdir(parents=True, exist_ok=True)
    simulated, step_mm = facts.simulated or extraction.simulated, facts.step_mm or extraction.step_mm
    facts = replace(facts, simulated=simulated, step_mm=step_mm)
    headline = extraction.verdict.headline.rstrip(".")
    stored: dict[str, Any] = {"simulated": simulated, "content_found": extraction.content_found, "verdict": headline}
    write_array(folder / "image.npy", extraction.image, stored | ({"step_mm": step_mm} if step_mm else {}))
    save_png(
        folder / "image.png",
        plain(extraction.image),
        simulated=simulated,
        step_mm=step_mm,
        note=headline,
        content_found=extraction.content_found,
    )
    shown = _usable(extraction, extraction.image)
    note = "Ink is drawn bright, and bare paper dark." if extraction.content_found else extraction.verdict.reason
    note += " Grey points are saturated or were not scanned." if np.isnan(shown).any() else ""
    figures = {
        "picture.png": picture(shown, step_mm=step_mm, title=headline, note=note, simulated=simulated),
        "histogram.png": _histogram(extraction, headline, simulated),
        "selection.png": _selection(extraction, headline, simulated),
    }
    for name, figure in figures.items():
        save_png(folder / name, figure, simulated=simulated, note=headline)
    qr_text = read_qr(extraction.image, extraction.linear) if extraction.content_found else None
    _page(extraction, folder, facts, qr_text).write(folder / "report.html")
    return extraction.summary() | {"simulated": simulated, "qr_text": qr_text}


def _usable(extraction: Extraction, values: NDArray[Any]) -> NDArray[Any]:
    return np.where(extraction.measured & ~extraction.saturated, values, np.nan)


def _histogram(extraction: Extraction, headline: str, simulated: bool) -> Image.Image:
    values = extraction.image[extraction.measured & ~extraction.saturated]
    counts, edges = np.histogram(values, _HISTOGRAM_BINS, (0, 1))
    centres = (edges[1:] + edges[:-1]) / 2
    halves = {"paper": centres < 0.5, "ink": centres > 0.5}
    return plot(
        [Series(centres[half], counts[half], name, "bars") for name, half in halves.items()],
        title=f"Histogram: mean difference {extraction.mean_difference:.3f}",
        x_label="Pixel value",
        y_label="Pixels",
        note=f"{headline}.",
        simulated=simulated,
    )


def _selection(extraction: Extraction, headline: str, simulated: bool) -> Image.Image:
    """Algorithm 1's curve or, for the other methods, the weight of each band."""
    curve, count = extraction.selection_curve, len(extraction.selected_bands)
    if len(curve):
        series = [
            Series(np.arange(1, len(curve) + 1), curve),
            Series([count], [curve[count - 1]], f"best at {count} band(s)", "dots"),
        ]
        title, x_label, y_label = "Selection curve", "Bands averaged", "Mean difference"
    else:
        weights, nm = extraction.band_weights, extraction.wavelengths_nm
        series = [
            Series(np.arange(len(weights)) if nm is None else nm, weights, style="dots" if len(weights) < 9 else "line")
        ]
        title, x_label, y_label = "Weight of each band", "Band" if nm is None else "Wavelength (nm)", "Weight"
    return plot(series, title=title, x_label=x_label, y_label=y_label, note=f"{headline}.", simulated=simulated)


def _page(extraction: Extraction, folder: Path, facts: Facts, qr_text: str | None) -> Page:
    verdict = extraction.verdict
    page = Page(verdict.headline, facts.simulated, facts.source)
    page.verdict(f"{verdict.reason} {verdict.advice}".strip(), good=extraction.content_found)
    page.figures((folder / "picture.png", ""))
    if qr_text is not None:
        page.heading("QR code").code(qr_text)
    for note in extraction.notes:
        page.text(note)
    page.heading("How the picture was made")
    if extraction.content_found and extraction.method == "best":
        before = picture(
            _usable(extraction, extraction.linear),
            step_mm=facts.step_mm,
            title="Before smoothing",
            note="Noisier, but fine strokes and small letters may be clearer here.",
            simulated=facts.simulated,
        )
        page.figures((before, ""))
    page.figures(
        (folder / "histogram.png", "Clear writing has two peaks. Noise alone can also score a high mean difference."),
        (folder / "selection.png", "What each part of the spectrum adds to the picture."),
    )
    rows, columns = extraction.image.shape
    table: dict[str, object] = {
        "Method": extraction.method,
        "Size": f"{columns} x {rows} points" + (f", {facts.step_mm:g} mm apart" if facts.step_mm else ""),
        "Points measured": f"{extraction.measured.sum()}, of which {extraction.saturated.sum()} saturated",
        "Mean difference": f"{extraction.mean_difference:.3f}",
        "Signal to noise at a point": f"{extraction.signal_to_noise:.1f}",
    }
    if extraction.selected_nm:
        table["Bands, in order (nm)"] = ", ".join(f"{nm:.0f}" for nm in extraction.selected_nm)
    return page.heading("Details").facts(table | dict(facts.details))
