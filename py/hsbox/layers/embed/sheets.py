"""The printable pages of embedded content, and the scan that reads their stack."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hsbox.errors import InputError
from hsbox.formats.pdf import Box, Pdf, true_size_pdf
from hsbox.layers.embed.cells import Cells
from hsbox.layers.embed.sample import note_region

CORNER_MM = (20.0, 40.0)  # of the scanned region, from the page's top-left corner
MAX_REGION_MM = (176.0, 180.0)  # fits A4 and Letter with the marks, the ruler and a printer's margins
CELL_RANGE_MM = (0.5, 20.0)
MARGIN_CELLS = 2  # of bare paper round the content, so that a scan that is a little off still holds all of it


@dataclass(frozen=True)
class EmbedPlan:
    """The region between the marks. Two points to a cell read it wherever the scan's grid happens to fall."""

    size_mm: tuple[float, float]
    step_mm: float

    @property
    def scan_command(self) -> str:
        return f"hsbox scan --size {self.size_mm[0]:g}x{self.size_mm[1]:g} --step {self.step_mm:g}"


def most_columns(cell_mm: float) -> int:
    """How many cells of content fit across a page."""
    if not CELL_RANGE_MM[0] <= cell_mm <= CELL_RANGE_MM[1]:
        raise InputError(f"A cell cannot be {cell_mm:g} mm.", "Give {:g} to {:g} mm.".format(*CELL_RANGE_MM))
    return int(MAX_REGION_MM[0] / cell_mm) - 2 * MARGIN_CELLS


def plan_scan(shape: tuple[int, ...], cell_mm: float) -> EmbedPlan:
    """The scan for content of (rows, columns) cells."""
    height, width = (round((count + 2 * MARGIN_CELLS) * cell_mm, 4) for count in shape)
    if shape[1] > most_columns(cell_mm) or height > MAX_REGION_MM[1]:
        raise InputError(
            f"The content needs {width:g} x {height:g} mm, and a page has room for "
            f"{MAX_REGION_MM[0]:g} x {MAX_REGION_MM[1]:g} mm.",
            "Embed less, or use a smaller --cell.",
        )
    return EmbedPlan((width, height), cell_mm / 2)


def write_sheets(path: Path, shares: Cells, cell_mm: float = 2.0, paper: str = "a4") -> EmbedPlan:
    """Write a PDF with one page for each share of (pages, rows, columns). Only the cells tell of the content."""
    plan = plan_scan(shares.shape[1:], cell_mm)
    region = (*CORNER_MM, *plan.size_mm)
    with true_size_pdf(path, "hsbox embed", paper) as pdf:
        note_region(pdf, region)
        for number, share in enumerate(shares, 1):
            pdf.text(CORNER_MM[0], 22, f"Page {number} of {len(shares)}", 13, bold=True)
            pdf.boxes(_boxes(share, cell_mm))
            pdf.marks(*region)
            _instructions(pdf, CORNER_MM[1] + plan.size_mm[1] + 14, plan)
            pdf.next_page()
    return plan


def _boxes(share: Cells, cell_mm: float) -> list[Box]:
    places = (np.argwhere(share)[:, ::-1] + MARGIN_CELLS) * cell_mm + CORNER_MM
    return [(x, y, cell_mm, cell_mm) for x, y in places.tolist()]


def _instructions(pdf: Pdf, y: float, plan: EmbedPlan) -> None:
    x = CORNER_MM[0]
    pdf.ruler(x, y)
    pdf.text(x, y + 18, "Print on one side. Stack the pages in any order, and line up the marks against a light.")
    pdf.text(x, y + 23, "The scan's origin is the point at which the two top-left marks would meet.")
    pdf.text(x, y + 29, f"{plan.scan_command} --origin X,Y", bold=True)
