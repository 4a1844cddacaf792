"""`hsbox embed`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hsbox.cli.common import Number, add_options, json_option, notice, show
from hsbox.cli.outputs import paper_option, pdf_option, prepare_file

if TYPE_CHECKING:
    from hsbox.layers.embed.cells import Cells

_USUAL_IMAGE_MM = 80


@click.group()
def embed() -> None:
    """Split text, a QR code or an image over printable pages, whose stack a scan can read.

    Example: hsbox embed qr EUREKA --pages 12 --out code.pdf
    """


def _sheet_options(command: Callable[..., None]) -> Callable[..., None]:
    options = (
        click.option("--pages", required=True, type=click.IntRange(1), help="How many pages share the content."),
        pdf_option,
        click.option("--cell", "cell_mm", type=float, default=2.0, show_default=True, help="A cell's side in mm."),
        paper_option,
        json_option,
    )
    return add_options(command, *options)


@embed.command()
@click.argument("what")
@click.option("--rows", default=7, show_default=True, help="The height of a capital, in cells.")
@click.option("--font", help="A font file, or one of matplotlib's by name.  [default: DejaVuSans-Bold]")
@_sheet_options
def text(what: str, rows: int, font: str | None, **sheets: Any) -> None:
    """Embed text. Long text is broken between words.

    Example: hsbox embed text EUREKA --pages 12 --out eureka.pdf
    """
    from hsbox.layers.embed.cells import text_cells
    from hsbox.layers.embed.sheets import most_columns

    _write(text_cells(what, rows, most_columns(sheets["cell_mm"]), font), **sheets)


@embed.command()
@click.argument("what")
@click.option(
    "--level",
    type=click.Choice(list("LMQH"), False),
    help="Error correction. L needs the most pages to decode.  [default: M, or more if it fits]",
)
@_sheet_options
def qr(what: str, level: str | None, **sheets: Any) -> None:
    """Embed a QR code, and measure how many of its pages are enough to decode it.

    Example: hsbox embed qr "Meet at noon" --pages 12 --out code.pdf
    """
    from hsbox.layers.embed.cells import qr_cells

    _write(qr_cells(what, level), qr_text=what, **sheets)


@embed.command()
@click.argument("what", type=click.Path(path_type=Path))
@click.option(
    "--width",
    type=Number(0, 1000, min_open=True),
    help=f"In mm.  [default: a cell for each pixel, up to {_USUAL_IMAGE_MM}]",
)
@_sheet_options
def image(what: Path, width: float | None, **sheets: Any) -> None:
    """Embed the dark parts of an image.

    Example: hsbox embed image logo.png --width 60 --pages 8 --out logo.pdf
    """
    from hsbox.formats.image import read_picture
    from hsbox.layers.embed.cells import image_cells
    from hsbox.layers.embed.sheets import most_columns

    picture, cell_mm = read_picture(what), sheets["cell_mm"]
    most_columns(cell_mm)
    columns = round(width / cell_mm) if width else min(picture.values.shape[1], round(_USUAL_IMAGE_MM / cell_mm))
    _write(image_cells(picture.values if picture.ink_is_dark else -picture.values, columns), **sheets)


def _write(
    cells: "Cells", pages: int, out: Path, cell_mm: float, paper: str, as_json: bool, qr_text: str | None = None
) -> None:
    import shlex

    from hsbox.layers.embed.cells import split_cells
    from hsbox.layers.embed.sharing import WARNING, measure_sharing
    from hsbox.layers.embed.sheets import write_sheets
    from hsbox.physics.materials import material
    from hsbox.physics.spot import SPOT_FWHM_MM
    from hsbox.report import terminal

    prepare_file(out, ".pdf")
    shares = split_cells(cells, pages)
    plan = write_sheets(out, shares, cell_mm, paper)
    if pages > (readable := material("paper").penetrable_layers or 0):
        notice(f"More than {readable} pages of copy paper are hard to read through: see `hsbox material check`.")
    if cell_mm < SPOT_FWHM_MM:
        notice(f"Cells smaller than the scanner's {SPOT_FWHM_MM} mm spot blur together.")
    trial = f"{plan.scan_command} --sim --sim-image {shlex.quote(str(out))} --sim-pages {pages}"
    result = {"file": out, "pages": pages, "cells": cells.shape, "cell_mm": cell_mm, "size_mm": plan.size_mm}
    result |= {"step_mm": plan.step_mm, "scan_command": plan.scan_command, "sim_command": trial, "warning": WARNING}
    sharing = None if qr_text is None else measure_sharing(shares, qr_text)
    if sharing is not None:
        result |= {"pages_enough": sharing.enough, "pages_fewest": sharing.fewest, "share_decoded": sharing.decoded}
    lines = [
        terminal.draw(cells),
        f"Wrote {out}: {cells.shape[1]} x {cells.shape[0]} cells of {cell_mm:g} mm on {pages} page(s). Print at 100 %.",
        WARNING if sharing is None else sharing.describe(),
        f"Read the stack with:  {plan.scan_command} --origin X,Y",
        f"Try it first with:    {trial}",
    ]
    show(result, "\n".join(lines), as_json)
