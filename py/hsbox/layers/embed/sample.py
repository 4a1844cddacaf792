"""A picture or a printable PDF as maps of ink, for the virtual rig."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.formats.image import read_picture
from hsbox.formats.variables import VERSION, VERSION_NAME, Variables, held, reading
from hsbox.layers.embed.cells import MAX_PAGES

if TYPE_CHECKING:
    from hsbox.formats.pdf import Box, Pdf

_PIXELS_PER_MM = 10
_POINTS_PER_MM = 72 / 25.4
_LARGEST_MM = 300


@dataclass(frozen=True, eq=False)
class InkPages:
    """(pages, rows, columns) of ink from 0 to 1, and their true width and height if they have one."""

    pages: NDArray[np.float32]
    size_mm: tuple[float, float] | None


def read_sample(path: Path) -> InkPages:
    """Rasterise the scanned region of each page of an hsbox PDF, or read a picture as one page.

    Dark is ink in an image file. In an array, a table or one of hsbox's own pictures, ink is 1.
    """
    if path.suffix.lower() == ".pdf":
        with reading(path):
            return _rasterise(path)
    picture = read_picture(path)
    values = np.nan_to_num(picture.values)
    if values.min() < 0 or values.max() > 1:
        raise InputError(f"{path} has values outside 0 to 1.", "Scale them so that ink is 1 and paper is 0.")
    return InkPages(np.asarray(1 - values if picture.ink_is_dark else values, np.float32)[None], None)


def note_region(pdf: "Pdf", region_mm: "Box") -> None:
    """Store in a PDF which part of its pages is scanned."""
    pdf.canvas.setKeywords(msgspec.json.encode({VERSION_NAME: VERSION, "region_mm": region_mm}).decode())


def _rasterise(path: Path) -> InkPages:
    import pypdfium2

    with path.open("rb") as file:
        document = pypdfium2.PdfDocument(file)
        try:
            x, y, width, height = _region(path, document.get_metadata_value("Keywords"))
            if len(document) > MAX_PAGES or not 0 < min(width, height) <= max(width, height) <= _LARGEST_MM:
                raise InputError(f"{path} has too many pages, or too large a region.", "Make it with `hsbox embed`.")
            pages = np.stack([_render(page, x, y, width, height) for page in document])
        finally:
            document.close()
    return InkPages(np.divide(255 - pages, 255, dtype=np.float32), (width, height))


def _region(path: Path, keywords: str) -> list[float]:
    if VERSION_NAME not in keywords:
        raise InputError(f"{path} was not made by hsbox.", "Give a PDF from `hsbox embed`, or a PNG of the page.")
    notes = Variables(path, {name: held(value) for name, value in msgspec.json.decode(keywords).items()})
    return [float(length) for length in notes["region_mm"]]


def _render(page: Any, x: float, y: float, width: float, height: float) -> NDArray[np.uint8]:
    top = page.get_height() / _POINTS_PER_MM - y
    # A hair inside the region, since the renderer rounds a page's size up to whole pixels.
    page.set_cropbox(*(length * _POINTS_PER_MM for length in (x, top - height + 1e-3, x + width - 1e-3, top)))
    bitmap = page.render(scale=_PIXELS_PER_MM / _POINTS_PER_MM, grayscale=True)
    return np.array(bitmap.to_pil().convert("L"))
