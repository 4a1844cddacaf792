"""The frame around every figure: title, axes and notes. Drawn with Pillow, which loads in a fraction of the time
that a plotting library takes.
"""

import math
import textwrap
from functools import cache
from typing import Literal

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hsbox.physics.lettering import find_font
from hsbox.report.colours import GRID, MUTED, TEXT, WARNING

WIDTH, LEFT, TOP, MARGIN = 960, 92, 64, 24
_BELOW_AXES, _NOTE_LINE, _NOTE_CHARACTERS = 72, 22, 108

Range = tuple[float, float]


@cache
def font(size: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    path = find_font("DejaVuSans-Bold" if bold else "DejaVuSans")
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def ticks(span: Range, most: int, whole: bool = False) -> list[float]:
    """Round numbers within `span`, no more than about `most` of them."""
    low, high = sorted(span)
    rough = max((high - low) / max(most, 1), 1.0 if whole else 1e-300)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    return [count * step for count in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


class Canvas:
    """A white figure with an area for data, `size` pixels large, whose top-left corner is at `left`, `top`."""

    def __init__(self, size: tuple[int, int], title: str, note: str, simulated: bool, left: int = LEFT, top: int = TOP):
        self.left, self.top = left, top
        self.right, self.bottom = left + size[0], top + size[1]
        notes = textwrap.wrap(note, _NOTE_CHARACTERS, max_lines=4)
        height = self.bottom + _BELOW_AXES + len(notes) * _NOTE_LINE + (12 if notes else 0)
        self.image = Image.new("RGB", (WIDTH, height), "white")
        self.pen = ImageDraw.Draw(self.image)
        self.text(MARGIN, 30, textwrap.shorten(title, 56, placeholder="…"), "lm", 22, TEXT, bold=True)
        for number, line in enumerate(notes):
            self.text(MARGIN, self.bottom + _BELOW_AXES + number * _NOTE_LINE, line, "la", 15)
        if simulated:
            self.pen.rounded_rectangle((WIDTH - MARGIN - 132, 15, WIDTH - MARGIN, 45), 6, WARNING)
            self.text(WIDTH - MARGIN - 66, 30, "SIMULATED", "mm", 16, "white", bold=True)

    def text(
        self, x: float, y: float, words: str, anchor: str, size: int = 16, colour: str = MUTED, bold: bool = False
    ) -> None:
        self.pen.text((x, y), " ".join(words.split()), colour, font(size, bold), anchor)

    def axis(self, side: Literal["x", "y"], span: Range, label: str, grid: bool = False, whole: bool = False) -> None:
        """Draw an axis. `span` is its values at the left and right, or at the bottom and top."""
        ends = (self.left, self.right) if side == "x" else (self.bottom, self.top)
        for value in ticks(span, abs(ends[1] - ends[0]) // (75 if side == "x" else 42), whole):
            at = round(ends[0] + (value - span[0]) / (span[1] - span[0]) * (ends[1] - ends[0]))
            name = np.format_float_positional(value, 6, fractional=False, trim="-")
            name = name if len(name) < 7 else f"{value:.4g}".replace("e+0", "e").replace("e-0", "e-")
            if side == "x":
                self.pen.line((at, self.top if grid else self.bottom, at, self.bottom + 6), GRID if grid else MUTED)
                self.text(at, self.bottom + 10, name, "ma")
            else:
                self.pen.line((self.left - 6, at, self.right if grid else self.left, at), GRID if grid else MUTED)
                self.text(self.left - 10, at, name, "rm")
        if side == "x":
            self.text((self.left + self.right) / 2, self.bottom + 38, label, "ma", 17, TEXT)
        else:
            strip = Image.new("L", (round(font(17).getlength(label)) + 2, 24))
            ImageDraw.Draw(strip).text((0, 0), label, 255, font(17))
            corner = (self.left - LEFT + 8, (self.top + self.bottom - strip.width) // 2)
            self.image.paste(TEXT, corner, strip.transpose(Image.Transpose.ROTATE_90))
