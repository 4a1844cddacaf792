"""Text drawn as a map of ink coverage."""

import importlib.util
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from hsbox.errors import InputError

DEFAULT_FONT = "DejaVuSans-Bold.ttf"
MAX_CHARACTERS = 5000

_TRIAL_SIZE = 100
_LINE_GAP = 0.2  # of the font's size


def find_font(font: str | Path | None = None) -> Path:
    """A font file, given as a path or as the name of one of matplotlib's fonts (with or without `.ttf`)."""
    wanted = Path(font or DEFAULT_FONT)
    if wanted.is_file():
        return wanted
    bundled = _bundled_fonts()
    name = str(wanted).lower().removesuffix(".ttf")
    if name not in bundled:
        raise InputError(f"There is no font {str(wanted)!r}.", f"Give a font file, or a name such as {DEFAULT_FONT}.")
    return bundled[name]


def text_ink(
    text: str, size_mm: tuple[float, float], px_mm: float = 0.1, font: str | Path | None = None, fill: float = 0.92
) -> NDArray[np.float32]:
    """Centred text, as large as fits `fill` of the width and the height. Ink is 1; a newline starts a line."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The text has {len(text)} characters.", f"Shorten it to {MAX_CHARACTERS}.")
    page = Image.new("L", (max(round(size_mm[0] / px_mm), 1), max(round(size_mm[1] / px_mm), 1)))
    pen = ImageDraw.Draw(page)
    face = _open_font(find_font(font))
    left, top, right, bottom = _ink_box(pen, text, face)
    if right > left and bottom > top:
        scale = fill * min(page.width / (right - left), page.height / (bottom - top))
        face = face.font_variant(size=max(_TRIAL_SIZE * scale, 1))
        left, top, right, bottom = _ink_box(pen, text, face)
        corner = ((page.width - left - right) / 2, (page.height - top - bottom) / 2)
        pen.multiline_text(corner, text, fill=255, font=face, align="center", spacing=_LINE_GAP * face.size)
    return np.asarray(page, np.float32) / np.float32(255)


def _ink_box(pen: ImageDraw.ImageDraw, text: str, face: ImageFont.FreeTypeFont) -> tuple[float, float, float, float]:
    return pen.multiline_textbbox((0, 0), text, font=face, align="center", spacing=_LINE_GAP * face.size)


def _open_font(path: Path) -> ImageFont.FreeTypeFont:
    try:
        return ImageFont.truetype(path, _TRIAL_SIZE)
    except OSError as error:
        raise InputError(f"{path} is not a usable font ({error}).", "Give a TrueType or OpenType file.") from error


def _bundled_fonts() -> dict[str, Path]:
    # Importing matplotlib only to learn where it lives would cost a second on a Pi.
    spec = importlib.util.find_spec("matplotlib")
    if spec is None or spec.origin is None:
        return {}
    return {path.stem.lower(): path for path in Path(spec.origin).parent.glob("mpl-data/fonts/ttf/*.ttf")}
