"""The plots and report of a mask's design, after Figs. 5 and 6 of the paper."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hsbox.formats.table import write_table
from hsbox.mask.design import DENSITIES, LAYER_COUNTS, PATCH_PX, RANK_TOLERANCE, TIKHONOV_ALPHA, Analysis, correlations
from hsbox.mask.tables import Inks
from hsbox.physics.mask import PAPER_DENSITY, PAPER_LAYERS, WAVELENGTHS_NM
from hsbox.report.page import Page
from hsbox.report.picture import save_png
from hsbox.report.plot import Series, plot

INK_TABLE = "inks.csv"
OUTPUT_FILES = (
    INK_TABLE,
    "inks.png",
    *(f"rank-{name}.png" for name in ("maximum", "by-inks", "by-density")),
    *(f"recovery-by-{varied}{noise}.png" for varied in ("inks", "density", "layers") for noise in ("", "-noisy")),
    "report.html",
)
_RANK_NOTE = (
    f"Singular values above {RANK_TOLERANCE:g} of clear film, in simulated patches of {PATCH_PX} x {PATCH_PX} pixels."
)


def write_design(inks: Inks, analysis: Analysis, folder: Path) -> dict[str, Any]:
    """Write `OUTPUT_FILES` into `folder`, and return the main figures."""
    folder.mkdir(parents=True, exist_ok=True)
    header = ["wavelength_nm (absorbance)", *inks.names]
    write_table(folder / INK_TABLE, header, np.column_stack([WAVELENGTHS_NM, inks.absorbance.T]).round(5).tolist())
    figures = {"inks": _inks_plot(inks), **_rank_plots(analysis), **_recovery_plots(analysis)}
    for name, figure in figures.items():
        save_png(folder / f"{name}.png", figure)
    density, layers, best_rank = analysis.best()
    recipe = analysis.recoveries["layers"][f"{PAPER_LAYERS} layers"]
    result = {
        "inks": list(inks.names),
        "largest_correlation": float(np.abs(np.triu(correlations(inks.absorbance), 1)).max()),
        "rank_tolerance": RANK_TOLERANCE,
        "rank": float(analysis.ranks[-1, DENSITIES.index(PAPER_DENSITY), LAYER_COUNTS.index(PAPER_LAYERS)]),
        "best": {"density": density, "layers": layers, "rank": best_rank},
        "recovery_error": recipe.clean_error,
        "noisy_recovery_error": recipe.noisy_error,
    }
    page = Page("Mask design", subtitle=", ".join(inks.names)).verdict(summarise(result))
    for name in figures:
        page.figures((folder / f"{name}.png", ""))
    page.write(folder / "report.html")
    return result


def summarise(result: dict[str, Any]) -> str:
    """The figures of `write_design`, in words."""
    return (
        f"The largest correlation between two inks is {result['largest_correlation']:.2f}. Simulated at the paper's "
        f"{PAPER_LAYERS} layers of density {PAPER_DENSITY:g}, the rank is {result['rank']:.1f} of 31 (tolerance "
        f"{RANK_TOLERANCE:g}), and a test spectrum comes back with an error of {result['recovery_error']:.3f}, or "
        f"{result['noisy_recovery_error']:.3f} with noise."
    )


def _inks_plot(inks: Inks) -> Image.Image:
    series = [Series(WAVELENGTHS_NM, 10**-ink, name) for name, ink in zip(inks.names, inks.absorbance, strict=True)]
    return plot(series, title="Inks", x_label="Wavelength (nm)", y_label="Transmittance of one drop", y_range=(0, 1.02))


def _rank_plots(analysis: Analysis) -> dict[str, Image.Image]:
    def ranks(title: str, x_label: str, x: Any, curves: Any, labels: list[str]) -> Image.Image:
        series = [Series(x, curve, label) for curve, label in zip(curves, labels, strict=True)]
        return plot(series, title=title, x_label=x_label, y_label="Rank", note=_RANK_NOTE)

    by_inks = [f"{count} ink{'s' * (count > 1)}" for count in analysis.ink_counts]
    by_density = [f"density {density:g}" for density in DENSITIES]
    at_paper_density = analysis.ranks[:, DENSITIES.index(PAPER_DENSITY)]
    return {
        "rank-maximum": ranks(
            "Highest rank in up to 150 layers", "Inks", analysis.ink_counts, analysis.ranks.max(axis=2).T, by_density
        ),
        "rank-by-inks": ranks(f"Rank at density {PAPER_DENSITY:g}", "Layers", LAYER_COUNTS, at_paper_density, by_inks),
        "rank-by-density": ranks(f"Rank with {by_inks[-1]}", "Layers", LAYER_COUNTS, analysis.ranks[-1], by_density),
    }


def _recovery_plots(analysis: Analysis) -> dict[str, Image.Image]:
    figures = {}
    for varied, recoveries in analysis.recoveries.items():
        for noisy in (False, True):
            series = [
                Series(
                    WAVELENGTHS_NM,
                    found.noisy if noisy else found.clean,
                    f"{label}: error {found.noisy_error if noisy else found.clean_error:.3f}",
                )
                for label, found in recoveries.items()
            ]
            figures[f"recovery-by-{varied}{'-noisy' * noisy}"] = plot(
                [*series, Series(WAVELENGTHS_NM, analysis.spectrum, "truth", "dashed", "black")],
                title=f"Tikhonov recovery by {varied}, {'with noise of sigma 20/255' if noisy else 'without noise'}",
                x_label="Wavelength (nm)",
                y_label="Spectrum",
                note=f"One simulated patch, alpha {TIKHONOV_ALPHA:g}. Errors are root mean squares over all patches.",
            )
    return figures
