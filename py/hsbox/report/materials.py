"""The plots and the report of a measured material."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hsbox.files import write_json
from hsbox.formats.table import write_table
from hsbox.formats.variables import VERSION, VERSION_NAME
from hsbox.layers.materials.fit import MaterialFit
from hsbox.report.colours import MUTED, SERIES, colourise
from hsbox.report.page import Page
from hsbox.report.picture import save_png
from hsbox.report.plot import Series, plot

OUTPUT_FILES = ("material.json", "absorbance.csv", "fit.png", "spectra.png", "report.html")


def write_material(fit: MaterialFit, folder: Path, name: str) -> dict[str, Any]:
    """Write `OUTPUT_FILES` into `folder`, and return the fit's summary."""
    folder.mkdir(parents=True, exist_ok=True)
    summary = {"name": name} | fit.summary()
    write_json(folder / "material.json", {VERSION_NAME: VERSION} | summary)
    header = ["wavelength_nm", *(f"{'simulated ' * fit.simulated}absorbance at {mm:g} mm" for mm in fit.thickness_mm)]
    write_table(folder / "absorbance.csv", header, np.column_stack([fit.wavelengths_nm, fit.absorbance.T]).tolist())
    verdict = describe_material(summary)
    save_png(folder / "fit.png", _line(fit, name, verdict), simulated=fit.simulated)
    save_png(folder / "spectra.png", _spectra(fit), simulated=fit.simulated)
    page = Page(name, fit.simulated, "Absorbance against thickness").verdict(verdict, good=fit.band is not None)
    if fit.band is not None:
        linearity = plot(
            [Series(fit.wavelengths_nm, fit.f_values)],
            title="Linearity of each band",
            x_label="Wavelength (nm)",
            y_label="F statistic",
            simulated=fit.simulated,
        )
        page.figures((folder / "fit.png", ""))
        page.figures((folder / "spectra.png", "Gaps are bands with no signal."), (linearity, "The highest is chosen."))
        rows = zip(fit.thickness_mm.tolist(), fit.absorbance[:, fit.band], fit.used.tolist(), strict=True)
        cells = [(mm, "no signal" if np.isnan(value) else f"{value:.3f}", used) for mm, value, used in rows]
        page.table(("Thickness (mm)", "Absorbance", "In the fit"), cells)
    page.write(folder / "report.html")
    return summary


def describe_material(summary: Mapping[str, Any]) -> str:
    if summary["absorbance_per_mm"] is None:
        return " ".join(summary["notes"])
    layers = "" if summary["penetrable_layers"] is None else f", or {summary['penetrable_layers']} layer(s)"
    figures = (
        "Absorbance is {absorbance_per_mm:.3f} ± {error_per_mm:.3f} per mm at {characteristic_nm:.0f} nm. "
        "The scanner sees through {penetrable_mm:.2f} mm"
    )
    return " ".join([f"{figures.format_map(summary)}{layers}.", *summary["notes"]])


def _line(fit: MaterialFit, name: str, note: str) -> Image.Image:
    series = []
    if fit.band is not None and fit.per_mm is not None and fit.intercept is not None:
        x, y = fit.thickness_mm, fit.absorbance[:, fit.band]
        ends = np.array([0, x[-1]])
        series = [
            Series(ends, fit.intercept + fit.per_mm * ends, "least squares", colour=SERIES[0]),
            Series(x[fit.used], y[fit.used], "in the fit", "dots", SERIES[1]),
            Series(x[~fit.used], y[~fit.used], "" if fit.used.all() else "outside 2 to 5", "dots", MUTED),
        ]
    return plot(series, title=name, x_label="Thickness (mm)", y_label="Absorbance", note=note, simulated=fit.simulated)


def _spectra(fit: MaterialFit) -> Image.Image:
    colours = colourise(np.linspace(0.8, 0.1, len(fit.thickness_mm))).tolist()
    series = [
        Series(fit.wavelengths_nm, values, f"{mm:g} mm", colour=tuple(colour))
        for mm, values, colour in zip(fit.thickness_mm, fit.absorbance, colours, strict=True)
    ]
    return plot(series, title="Spectra", x_label="Wavelength (nm)", y_label="Absorbance", simulated=fit.simulated)
