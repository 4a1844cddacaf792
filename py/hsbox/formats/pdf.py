"""Pages that print at true size. Lengths are mm from the page's top-left corner, y downwards."""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from reportlab import rl_config
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from hsbox.errors import InputError
from hsbox.files import replacing
from hsbox.physics.lettering import find_font

PAPERS_MM = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}
MARK_GAP_MM, MARK_LENGTH_MM = 3.0, 5.0

rl_config.useA85 = 0  # its ASCII encoding of bitmaps is slow, and makes them larger

Box = tuple[float, float, float, float]  # x, y, width, height


class Pdf:
    """A document being drawn, page by page."""

    def __init__(self, path: Path, paper: str) -> None:
        if paper.lower() not in PAPERS_MM:
            raise InputError(f"{paper!r} is not a paper size.", f"Choose {' or '.join(PAPERS_MM)}.")
        self.width_mm, self.height_mm = PAPERS_MM[paper.lower()]
        self.canvas = Canvas(str(path), pagesize=(self.width_mm * mm, self.height_mm * mm), pageCompression=1)
        self.canvas.setCreator("hsbox")
        self.canvas.setViewerPreference("PrintScaling", "None")  # asks the print dialog for actual size

    def bitmap(self, pixels: NDArray[np.uint8], x: float, y: float, width: float, height: float) -> None:
        """Place grey (rows, columns) or RGB (rows, columns, 3) pixels, losslessly and without smoothing."""
        image = ImageReader(Image.fromarray(pixels))
        self.canvas.drawImage(image, *self._point(x, y + height), width * mm, height * mm)

    def boxes(self, boxes: Iterable[Box], colour: tuple[float, float, float] = (0, 0, 0)) -> None:
        """Fill rectangles as one shape, so that no seams show between them. Black uses the black ink alone."""
        shape = self.canvas.beginPath()
        shape.moveTo(0, 0)
        for x, y, width, height in boxes:
            shape.rect(*self._point(x, y + height), width * mm, height * mm)
        self.canvas.saveState()
        if any(colour):
            self.canvas.setFillColorRGB(*colour)
        self.canvas.drawPath(shape, stroke=0, fill=1, fillMode=1)  # non-zero winding
        self.canvas.restoreState()

    def line(self, x0: float, y0: float, x1: float, y1: float, width: float = 0.15) -> None:
        self.canvas.setLineWidth(width * mm)
        self.canvas.line(*self._point(x0, y0), *self._point(x1, y1))

    def text(self, x: float, y: float, words: str, size: float = 9, bold: bool = False, centred: bool = False) -> None:
        """Write one line with its baseline at `y`. The size is in points."""
        is_western = words.encode("cp1252", "replace").decode("cp1252") == words  # all that Helvetica has
        self.canvas.setFont(_font(is_western, bold), size)
        (self.canvas.drawCentredString if centred else self.canvas.drawString)(*self._point(x, y), words)

    def marks(self, x: float, y: float, width: float, height: float) -> None:
        """Draw lines that extend a rectangle's edges past its corners, clear of the rectangle itself."""
        near, far = MARK_GAP_MM, MARK_GAP_MM + MARK_LENGTH_MM
        for corner_x, out_x in ((x, -1), (x + width, 1)):
            for corner_y, out_y in ((y, -1), (y + height, 1)):
                self.line(corner_x + out_x * near, corner_y, corner_x + out_x * far, corner_y)
                self.line(corner_x, corner_y + out_y * near, corner_x, corner_y + out_y * far)

    def ruler(self, x: float, y: float, length: int = 100) -> None:
        """Draw a millimetre scale with its note, in the 11 mm below `y`."""
        self.line(x, y, x + length, y)
        for tick in range(length + 1):
            self.line(x + tick, y, x + tick, y + (3 if tick % 10 == 0 else 2.2 if tick % 5 == 0 else 1.3), 0.1)
            if tick % 10 == 0:
                self.text(x + tick, y + 6, str(tick), 7, centred=True)
        self.text(x, y + 10.5, f'Print at 100 %, not "fit to page": this ruler must measure {length} mm.', 8)

    def next_page(self) -> None:
        self.canvas.showPage()

    def _point(self, x: float, y: float) -> tuple[float, float]:
        return x * mm, (self.height_mm - y) * mm


@functools.cache
def _font(is_western: bool, bold: bool) -> str:
    """Helvetica, which needs no embedding, or else a font that also has Greek, Cyrillic and all of Latin."""
    name = ("Helvetica" if is_western else "DejaVuSans") + "-Bold" * bold
    if not is_western:
        from reportlab.pdfbase import pdfmetrics, ttfonts

        pdfmetrics.registerFont(ttfonts.TTFont(name, str(find_font(name))))
    return name


@contextlib.contextmanager
def true_size_pdf(path: Path, title: str = "", paper: str = "a4") -> Iterator[Pdf]:
    """Draw a PDF that replaces `path` when the block ends without an error."""
    with replacing(path) as partial:
        pdf = Pdf(partial, paper)
        pdf.canvas.setTitle(title)
        yield pdf
        pdf.canvas.save()
