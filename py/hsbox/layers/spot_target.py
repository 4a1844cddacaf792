"""The printed bars and gaps that measure the spot (Jiang et al. 2022, section 3.3)."""

from pathlib import Path
from typing import Literal, NamedTuple

WIDTHS_MM = (0.1, 0.2, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 6.0)
LENGTH_MM, STEP_MM = 168.0, 0.2  # of the one scanned line
SCAN_COMMAND = f"hsbox scan --size {LENGTH_MM:g}x{STEP_MM:g} --step {STEP_MM:g} --profile fast"
FLANK_MM = 5.0  # of ink on both sides of a gap; a bar has a little more paper
_SPACE_MM = 6.0
_START_MM = (19.0, 60.0)  # of the line on the page
_HEIGHT_MM = 24.0


class Feature(NamedTuple):
    kind: Literal["bar", "gap"]
    centre_mm: float
    width_mm: float


def layout() -> tuple[list[Feature], list[tuple[float, float]]]:
    """The features to measure, and the start and end of each stripe of ink, along the line."""
    features, stripes, x = [], [], _SPACE_MM
    for width in WIDTHS_MM:
        features.append(Feature("bar", x + width / 2, width))
        stripes.append((x, x + width))
        x += width + _SPACE_MM
    for width in WIDTHS_MM:
        stripes.append((x, x + FLANK_MM))
        features.append(Feature("gap", x + FLANK_MM + width / 2, width))
        x += FLANK_MM + width
    return features, [*stripes, (x, x + FLANK_MM)]


def write_target(path: Path, paper: str = "a4") -> None:
    """Write the page to print."""
    from hsbox.formats.pdf import true_size_pdf
    from hsbox.layers.embed.sample import note_region

    features, stripes = layout()
    (left, line), top = _START_MM, _START_MM[1] - _HEIGHT_MM / 2
    with true_size_pdf(path, "hsbox spot target", paper) as pdf:
        note_region(pdf, (left, line, LENGTH_MM, _HEIGHT_MM / 2))
        pdf.text(left, 26, "Spot size: bars and gaps", 13, bold=True)
        pdf.boxes((left + start, top, end - start, _HEIGHT_MM) for start, end in stripes)
        pdf.marks(left, line, LENGTH_MM, 0)
        for feature in features:
            pdf.text(left + feature.centre_mm, top - 2, f"{feature.width_mm:g}", 7, centred=True)
        pdf.ruler(left, 90)
        pdf.text(left, 108, "Lay this one sheet with its bars along y. The scan runs along x, between the marks.")
        pdf.text(left, 113, "The scan's origin is the point at which the left marks would meet.")
        pdf.text(left, 119, "hsbox spot measure --origin X,Y --out spot", bold=True)
