"""The last check on every character before it reaches the terminal."""

import functools
import unicodedata

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

# The kernel's built-in font is code page 437, whose first 32 places hold symbols.
CONSOLE_GLYPHS = frozenset(bytes([*range(32, 127), *range(128, 255)]).decode("cp437") + "•○►◄▲▼←↑→↓↔↕")
_STAND_INS = {
    "\N{HORIZONTAL ELLIPSIS}": "»",
    "\N{MULTIPLICATION SIGN}": "x",
    **dict.fromkeys("\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}", "-"),
    **dict.fromkeys("\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}", "'"),
    **dict.fromkeys("\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}", '"'),
}


@functools.lru_cache(maxsize=4096)
def drawable(text: str, console: bool) -> str:
    """`text` at the same width, without control characters or, on the console, glyphs that its font lacks."""
    if CONSOLE_GLYPHS.issuperset(text) if console else text.isprintable():
        return text
    shown = "".join(_stand_in(character, console) for character in text)
    # An emoji sequence need not be as wide as its parts.
    return set_cell_size(shown, cell_len(text)) if text.isprintable() else shown


def _stand_in(character: str, console: bool) -> str:
    if character in CONSOLE_GLYPHS or (character.isprintable() and not console):
        return character
    plain = _STAND_INS.get(character) or unicodedata.normalize("NFKD", character)[0]
    return (plain if plain in CONSOLE_GLYPHS else "?") * cell_len(character)


class GlyphFilter(LineFilter):
    """Names of runs and the text of a QR code can hold anything, escape sequences included."""

    def __init__(self, console: bool) -> None:
        super().__init__()
        self._console = console

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        console = self._console
        return [
            segment if (text := drawable(segment.text, console)) == segment.text else Segment(text, segment.style)
            for segment in segments
        ]
