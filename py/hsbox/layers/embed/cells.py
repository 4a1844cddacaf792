"""Text, a QR code or an image as a grid of cells (true = ink), and its split over pages."""

import hashlib
import textwrap
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from hsbox.errors import InputError
from hsbox.formats.variables import reading
from hsbox.physics.lettering import MAX_CHARACTERS, find_font

MAX_PAGES = 30  # none of the materials in the table lets light through more
MAX_CELLS_ACROSS = 1000
_UNASSIGNED = "\U0010ffff"  # every font draws this as its box for a missing letter

Cells = NDArray[np.bool_]


def text_cells(text: str, rows: int = 7, columns: int = 80, font: str | None = None) -> Cells:
    """Draw text with capitals `rows` cells tall, broken between words to fit `columns`."""
    if not text.strip() or len(text) > MAX_CHARACTERS or not 5 <= rows <= 200:
        raise InputError(
            f"{len(text.strip())} characters, {rows} cells tall, cannot be embedded.",
            f"Give 1 to {MAX_CHARACTERS} characters, 5 to 200 cells tall.",
        )
    face = _face(font, rows)
    missing = _draw([_UNASSIGNED], face)
    for letter in set("".join(text.split())):
        if np.array_equal(_draw([letter], face), missing):
            raise InputError(f"The font has no {letter!r}.", "Give a font that has it with --font, or use a QR code.")
    lines = [line for paragraph in text.splitlines() for line in _wrap(paragraph, face, columns)]
    if len(lines) * rows > MAX_CELLS_ACROSS or max(map(face.getlength, lines)) > MAX_CELLS_ACROSS:
        raise InputError("The text is far too large for a page.", "Shorten it.")
    return _draw(lines, face)


def qr_cells(text: str, level: str | None = None) -> Cells:
    """The smallest QR code for `text`. With no `level`, it corrects at least 15 %, and more where that is free."""
    import segno

    if not text:
        raise InputError("The text is empty.", "Give the text for the code.")
    foreign = not text.isascii()  # readers guess the encoding unless the code states it
    try:
        code = segno.make_qr(
            text, error=level or "M", boost_error=level is None, encoding="utf-8" if foreign else None, eci=foreign
        )
    except ValueError as error:
        raise InputError(f"The text does not fit a QR code: {error}.", "Shorten it.") from error
    return np.array([list(row) for row in code.matrix], bool)


def image_cells(brightness: NDArray[Any], columns: int) -> Cells:
    """Scale a picture to `columns` cells across, and ink those in the darker half of its range."""
    rows = max(1, round(len(brightness) * columns / brightness.shape[1]))
    if not 1 <= columns <= MAX_CELLS_ACROSS or rows > MAX_CELLS_ACROSS:
        raise InputError(f"The image would be {columns} x {rows} cells.", "Choose another --width.")
    if not np.isfinite(brightness).all() or np.ptp(brightness) == 0:
        raise InputError("The image is blank or has missing values.", "Give dark content on a light ground.")
    small = np.asarray(Image.fromarray(brightness.astype(np.float32)).resize((columns, rows), Image.Resampling.BOX))
    cells: Cells = small < (brightness.min() + brightness.max()) / 2
    if not cells.any():
        raise InputError("The image's lines are too thin for cells of this size.", "Give a larger --width.")
    return cells


def split_cells(cells: Cells, pages: int) -> Cells:
    """Deal the inked cells out evenly and at random: (pages, rows, columns).

    The same content always splits the same way, so a lost page can be printed again.
    """
    inked = np.flatnonzero(cells)
    if not 1 <= pages <= min(MAX_PAGES, len(inked)):
        raise InputError(
            f"{len(inked)} inked cells cannot be split over {pages} pages.",
            f"Give 1 to {min(MAX_PAGES, len(inked))} pages.",
        )
    content = np.packbits(cells).tobytes()
    order = np.argsort(np.frombuffer(hashlib.shake_128(content).digest(8 * len(inked)), "<u8"))
    shares = np.zeros((pages, cells.size), bool)
    shares[np.arange(len(inked)) % pages, inked[order]] = True
    return shares.reshape(pages, *cells.shape)


def _face(font: str | None, rows: int) -> ImageFont.FreeTypeFont:
    """The font at the largest size whose capitals fit `rows`."""
    path = find_font(font)
    with reading(path):
        face = ImageFont.truetype(path)
    sizes = (face.font_variant(size=size) for size in range(2 * rows, 3, -1))
    return next((sized for sized in sizes if len(_draw(["H"], sized)) <= rows), face.font_variant(size=rows))


def _wrap(paragraph: str, face: ImageFont.FreeTypeFont, columns: int) -> list[str]:
    for letters in range(min(len(paragraph), columns), 0, -1):
        lines = textwrap.wrap(paragraph, letters, break_long_words=False)
        if letters == 1 or all(face.getlength(line, "1") <= columns for line in lines):
            return lines or [""]
    return [""]


def _draw(lines: list[str], face: ImageFont.FreeTypeFont) -> Cells:
    """Hinted and unsmoothed, so that strokes are whole cells; cropped to the ink."""
    size = round(face.size)
    page = Image.new("1", (round(max(map(face.getlength, lines))) + 4 * size, (len(lines) + 2) * 2 * size))
    ImageDraw.Draw(page).multiline_text((size, size), "\n".join(lines), 1, face, spacing=size // 5 + 1, align="center")
    return np.asarray(page.crop(page.getbbox() or (0, 0, 0, 0)), bool)
