"""Random things to write on a page: words, paragraphs, pen strokes, drawings and codes. Each is ink coverage."""

import math
import string
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from hsbox.layers.enhance.geometry import Box, Plane, resample
from hsbox.train.layers.fonts import Fonts, face

T = TypeVar("T")

CAPITALS_AND_DIGITS = string.ascii_uppercase + string.digits
# Common letters come up more often, but none is rare: the networks must not learn to guess words.
_LETTERS = string.ascii_uppercase + "EEETTAAOOINSRHLD"
_OVERSAMPLE = 3


def pick(rng: Generator, choices: Sequence[T]) -> T:
    """One of `choices`."""
    return choices[int(rng.integers(len(choices)))]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """A number between `low` and `high`, each factor of two being as likely as any other."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def any_font(rng: Generator, fonts: Fonts, bold_share: float) -> Path:
    """A font that is upright and bold with probability `bold_share`."""
    return pick(rng, fonts.bold if rng.random() < bold_share else fonts.other)


def characters(rng: Generator, length: int, alphabet: str = CAPITALS_AND_DIGITS) -> str:
    """`length` characters from `alphabet`."""
    return "".join(alphabet[i] for i in rng.integers(len(alphabet), size=length))


def word(rng: Generator, length: int, lower: bool = False) -> str:
    """A number, or nonsense in capitals or in lower case."""
    if rng.random() < 0.15:
        return characters(rng, length, string.digits)
    letters = characters(rng, length, _LETTERS)
    return pick(rng, [letters.lower(), letters.capitalize()]) if lower else letters


def write(text: str, font: Path, size: int, shape: tuple[int, int], shift: tuple[float, float] = (0, 0)) -> Plane:
    """`text` at `size` pixels, centred on a page of `shape` and then moved `shift` (right, down)."""
    page = Image.new("L", (shape[1], shape[0]))
    centre = shape[1] / 2 + shift[0], shape[0] / 2 + shift[1]
    ImageDraw.Draw(page).text(centre, text, 255, face(font, size), anchor="mm", spacing=size // 6)
    return _coverage(page)


def paragraph(rng: Generator, font: Path, size: int, shape: tuple[int, int]) -> Plane:
    """Lines of nonsense that fill the page, cut off anywhere."""
    lower, length = rng.random() < 0.5, math.ceil(1.6 * shape[1] / size) + 1
    cuts = rng.integers(1, length + 4, size=math.ceil(shape[0] / size) + 1)
    lines = [f"{word(rng, min(cut, length), lower)} {word(rng, max(length - cut, 0), lower)}" for cut in cuts]
    across, down = rng.integers(-size // 2, size // 2, size=2)
    return write("\n".join(lines), font, size, shape, (across, down))


def distort(rng: Generator, ink: Plane) -> Plane:
    """Turn, slant and stretch a page a little, as a hand or a careless placing does."""
    shear, turn, across, down = rng.normal(0, [0.1, 0.04, 0.1, 0.05])
    matrix = np.array([[1 + across, shear + turn], [-turn, 1 + down]])
    centre = np.array(ink.shape[::-1]) / 2
    affine = np.column_stack([matrix, centre - matrix @ centre]).ravel().tolist()
    page = Image.fromarray(ink)
    return np.array(page.transform(page.size, Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR))


def strokes(rng: Generator, shape: tuple[int, int], px_mm: float) -> Plane:
    """Looping pen strokes, 0.6 to 3 mm wide."""
    page, pen = _sketch_page(shape)
    per_mm = _OVERSAMPLE / px_mm
    width, reach = max(1, round(rng.uniform(0.6, 3) * per_mm)), rng.uniform(1.5, 5) * per_mm
    for _ in range(rng.integers(1, 3 + int(shape[0] * shape[1] * px_mm**2 / 600))):
        time = np.linspace(0, rng.uniform(4, 20), 80)[:, None, None]
        swing = np.sin(time * rng.uniform(0.3, 1.4, (2, 2)) + rng.uniform(0, 7, (2, 2))).sum(2)
        drift = (time[:, 0] - time.mean()) * rng.normal([0.5, 0], 0.25)
        path = rng.uniform(0.15, 0.85, 2) * page.size + reach * (swing + drift)
        pen.line(path.ravel().tolist(), 255, width)
        for x, y in path:
            pen.ellipse((x - width / 2, y - width / 2, x + width / 2 - 1, y + width / 2 - 1), 255)
    return _coverage(page.reduce(_OVERSAMPLE))


def drawing(rng: Generator, shape: tuple[int, int], px_mm: float) -> Plane:
    """Lines, boxes, ellipses and triangles, filled or in outline."""
    page, pen = _sketch_page(shape)
    for _ in range(rng.integers(1, 8)):
        width = max(1, round(rng.uniform(0.7, 3) * _OVERSAMPLE / px_mm))
        corners = rng.uniform(0.1, 0.9, 2) * page.size + rng.normal(0, min(page.size) / 3, (3, 2))
        bounds = np.sort(corners[:2], 0).ravel().tolist()
        fill = 255 if rng.random() < 0.3 else None
        match rng.integers(4):
            case 0:
                pen.rectangle(bounds, fill, 255, width)
            case 1:
                pen.ellipse(bounds, fill, 255, width)
            case 2:
                pen.polygon(corners.ravel().tolist(), 255)
            case _:
                pen.line(corners.ravel().tolist(), 255, width)
    return _coverage(page.reduce(_OVERSAMPLE))


def code(rng: Generator, shape: tuple[int, int], px_mm: float, step_mm: float) -> Plane:
    """Random square cells, as in a QR code. Half of the codes lie exactly on the scan's grid."""
    aligned = rng.random() < 0.5
    cell_mm = step_mm * max(1, round(pick(rng, [2, 2, 3, 4]) / step_mm)) if aligned else rng.uniform(2, 4.5)
    cell = cell_mm / px_mm
    cells = (rng.random([math.ceil(n / cell) + 2 for n in shape]) < 0.5).astype(np.float32)
    if rng.random() < 0.4:
        rows, columns = (rng.integers(1, max(2, n // 4)) for n in cells.shape)
        cells[:rows] = cells[-rows - 1 :] = cells[:, :columns] = cells[:, -columns - 1 :] = 0
    left, top = (0, 0) if aligned else rng.random(2)
    box = Box(left, top, left + shape[1] / cell, top + shape[0] / cell)
    fine = resample(cells, (shape[0] * _OVERSAMPLE, shape[1] * _OVERSAMPLE), box, Image.Resampling.NEAREST)
    return np.array(Image.fromarray(fine).reduce(_OVERSAMPLE))


def _sketch_page(shape: tuple[int, int]) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    page = Image.new("L", (shape[1] * _OVERSAMPLE, shape[0] * _OVERSAMPLE))
    return page, ImageDraw.Draw(page)


def _coverage(page: Image.Image) -> Plane:
    return np.asarray(page, np.float32) / np.float32(255)
