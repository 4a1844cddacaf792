"""The plots and the report of a spot-size measurement."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hsbox.layers.spot_size import SpotSize
from hsbox.report.colours import MUTED
from hsbox.report.page import Page
from hsbox.report.picture import save_png
from hsbox.report.plot import Series, plot

OUTPUT_FILES = ("profile.png", "widths.png", "report.html")
_NOTABLE_SCALE_ERROR = 0.01


def write_spot(spot: SpotSize, folder: Path) -> dict[str, Any]:
    """Write `OUTPUT_FILES` into `folder`, and return the summary."""
    folder.mkdir(parents=True, exist_ok=True)
    summary, simulated = spot.summary(), spot.simulated
    verdict = describe_spot(summary)
    curves = [Series(spot.x_mm, spot.light, "scan", "dots"), Series(spot.x_mm, spot.model, "fitted spot")]
    profile = plot(curves, title="Across the target", x_label="x (mm)", y_label="Light", simulated=simulated)
    kinds, _, widths = map(np.array, zip(*spot.features, strict=True))
    points = [
        Series(widths[kinds == kind], spot.apparent_mm[kinds == kind], f"{kind}s", "dots") for kind in ("bar", "gap")
    ]
    apparent = plot(
        [*points, Series([0, widths.max()], [0, widths.max()], "a point-sized spot", "dashed", MUTED)],
        title="How wide each feature looks",
        x_label="Printed width (mm)",
        y_label="FWHM (mm)",
        note=verdict,
        simulated=simulated,
    )
    save_png(folder / "profile.png", profile, simulated=simulated)
    save_png(folder / "widths.png", apparent, simulated=simulated)
    page = Page("Spot size", simulated).verdict(verdict)
    page.figures((folder / "profile.png", "")).figures((folder / "widths.png", ""))
    rows = [
        (one["kind"], one["width_mm"], f"{one['fwhm_mm']:.2f}" if one["fwhm_mm"] else "too faint")
        for one in summary["features"]
    ]
    page.table(("Feature", "Printed width (mm)", "FWHM (mm)"), rows).write(folder / "report.html")
    return summary


def describe_spot(summary: Mapping[str, Any]) -> str:
    cell, scale = summary["smallest_cell_mm"], summary["scale"]
    text = f"The spot is {summary['fwhm_mm']:.2f} mm wide (FWHM). "
    text += f"The smallest usable cell is {cell:g} mm." if cell else "Even the widest bars are blurred."
    if abs(scale - 1) > _NOTABLE_SCALE_ERROR:
        text += f" The print and the plotter differ in scale by {abs(scale - 1):.1%}: measure the ruler."
    return text
