"""Training data for the separator: two layers, and the picture of one over the other."""

import functools
import itertools
import string
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL import Image

from hsbox.layers.enhance.geometry import (
    STRIP_COLUMN_STEP,
    UPSCALE,
    Box,
    Plane,
    ink_box,
    resample,
    strip_around,
    strip_shape,
)
from hsbox.train.layers import artwork
from hsbox.train.layers.artwork import any_font, log_uniform, pick
from hsbox.train.layers.fonts import RECIPE_FONT, Fonts, face
from hsbox.train.layers.patches import random_pages
from hsbox.train.layers.scanning import scanned, shrunk

RECIPE_SIDE = 128
BATCH = 48
ALPHABET = artwork.CAPITALS_AND_DIGITS + string.ascii_lowercase
_SIZE = 40  # of the font, in pixels of the page
_CAPITAL = 0.72 * _SIZE
_LOT = 16  # batches made together
_FIRST_LOTS = 4


class Letter(NamedTuple):
    """A character's place in ALPHABET, and how far its middle is from the page's left edge."""

    kind: int
    x: float


class Pair(NamedTuple):
    """A picture and the two pages that it covers. The second is blank when there is one layer."""

    picture: Plane
    pages: tuple[Plane, Plane]
    letters: Sequence[Letter] = ()


def recipe_pair(rng: Generator, font: Path = RECIPE_FONT, single: bool = False) -> Pair:
    """Appendix B of the paper: 1 to 4 centred capitals or digits a layer, summed, clipped and scaled down."""
    size, shape = int(rng.integers(32, 47)), (RECIPE_SIDE, RECIPE_SIDE)
    texts = [artwork.characters(rng, int(rng.integers(1, 5))) for _ in range(2)]
    first, second = (artwork.write(text, font, size, shape) for text in texts)
    if rng.random() < 0.15:
        first, second = _centre_ink(first), _centre_ink(second)
    letters = [letter for text in texts[: 2 - single] for letter in _letters(text, font, size, RECIPE_SIDE / 2)]
    second *= not single
    side = 32 if rng.random() < 0.2 else round(log_uniform(rng, 32, RECIPE_SIDE))
    picture = shrunk(rng, np.minimum(first + second, 1), (side, side))
    if rng.random() < 0.2:
        picture = resample(picture, shape, kernel=pick(rng, [Image.Resampling.NEAREST, Image.Resampling.BILINEAR]))
    return Pair(picture, (first, second), letters)


def word_pair(rng: Generator, fonts: Fonts, single: bool = False) -> Pair:
    """A scan of two words, which differ in font, size and place some of the time. One may be mirrored."""
    font, lower = any_font(rng, fonts, 0.85), rng.random() < 0.12
    other = font if rng.random() < 0.65 else any_font(rng, fonts, 0.7)
    length = pick(rng, [2, 3, 3, 3, 4, 4, 4, 4, 5, 5, 6, 7])
    texts = [artwork.word(rng, n, lower) for n in (length, max(1, length - pick(rng, [0, 0, 1, 1, 1, 2, 3])))]
    size = _SIZE + pick(rng, [0, 0, 0, 0, -1, 1]) if rng.random() < 0.72 else round(_SIZE * rng.uniform(0.75, 1.3))
    shift = rng.normal(0, [9, 4]) * pick(rng, [0, 0, 0.15, 1, 1])
    width = max(face(font, _SIZE).getlength(texts[0]), face(other, size).getlength(texts[1])) + 2 * abs(shift[0])
    shape = (
        round(max(size, _SIZE) * rng.uniform(0.8 + 0.3 * lower, 1.45) + 2 * abs(shift[1])),
        round(width + rng.uniform(6, 70)),
    )
    first, second = artwork.write(texts[0], font, _SIZE, shape), artwork.write(texts[1], other, size, shape, (*shift,))
    letters = _letters(texts[0], font, _SIZE, shape[1] / 2)
    if not single:
        letters += _letters(texts[1], other, size, shape[1] / 2 + shift[0])
    if rng.random() < 0.07:
        second, letters = _folded(rng, second), []
    if rng.random() < 0.07:
        first, letters = artwork.distort(rng, first), []
    if rng.random() < 0.5:  # narrower and wider cuts stand in for the fonts that training lacks
        columns = round(shape[1] * log_uniform(rng, 0.85, 1.12))
        first, second = (resample(page, (shape[0], columns)).clip(0, 1) for page in (first, second))
        letters = [Letter(kind, x * columns / shape[1]) for kind, x in letters]
    return _scan(rng, first, second * (not single))._replace(letters=letters)


def page_pair(rng: Generator, fonts: Fonts) -> Pair:
    """A scan of part of two pages full of writing, as in a folded letter."""
    shape, font = (int(rng.integers(40, 60)), int(rng.integers(100, 220))), any_font(rng, fonts, 0.6)
    first, second = (artwork.paragraph(rng, font, _SIZE, shape) for _ in range(2))
    return _scan(rng, first, _folded(rng, second) if rng.random() < 0.4 else second)


def lone_page(rng: Generator, fonts: Fonts) -> Pair:
    """One layer of anything, however coarse or noisy the scan: what looks confused is not therefore two layers."""
    step_mm, rows = pick(rng, [(1, 18), (1, 14), (1, 24), (2, 9), (2, 12)])
    shape = rows, round(rows * rng.uniform(1.5, 5))
    page = random_pages(rng, fonts, (shape[0] * UPSCALE, shape[1] * UPSCALE), step_mm)[0].copy()
    return Pair(scanned(rng, [page], shape, step_mm, log_uniform(rng, 2, 60)), (page, np.zeros_like(page)))


class Strips(NamedTuple):
    """A batch: strips (n, 1, 32, columns), their layers (n, 2, 32, columns) and letters (n, 62, 1, columns / 8)."""

    strips: Plane
    layers: Plane
    letters: Plane


def strip_batches(fonts: Fonts, seed: int) -> Callable[[int], Strips]:
    """A function from a step's number to its batch. Batches are made in lots, small ones first for a quick start."""

    @functools.lru_cache(1)
    def lot(first_step: int, count: int) -> list[Strips]:
        return make_batches(np.random.default_rng([seed, first_step]), fonts, count)

    def batch(step: int) -> Strips:
        count = _LOT if step >= _LOT else _FIRST_LOTS
        return lot(step - step % count, count)[step % count]

    return batch


def make_batches(rng: Generator, fonts: Fonts, count: int) -> list[Strips]:
    """`count` batches, each of strips of like width. None is used twice: the network learns repeats by heart."""
    pairs = (_any_pair(rng, fonts) for _ in itertools.count())
    legible = (pair for pair in pairs if (pair.pages[0] > 0.5).any(1).sum() > _CAPITAL / 2)
    made = [_strip(rng, pair) for pair in itertools.islice(legible, BATCH * count)]
    order = np.argsort([sample.strips.shape[-1] for sample in made], kind="stable")
    return [_stack([made[i] for i in group]) for group in rng.permutation(order.reshape(-1, BATCH))]


def _any_pair(rng: Generator, fonts: Fonts) -> Pair:
    kind = rng.random()
    if kind < 0.45:
        return recipe_pair(rng, RECIPE_FONT if rng.random() < 0.88 else pick(rng, fonts.bold), rng.random() < 0.05)
    if kind < 0.9:
        return word_pair(rng, fonts, rng.random() < 0.11)
    return page_pair(rng, fonts) if kind < 0.92 else lone_page(rng, fonts)


def _centre_ink(page: Plane) -> Plane:
    box, (rows, columns) = ink_box(page > 0), page.shape
    return np.roll(page, (int(rows - box.top - box.bottom) // 2, int(columns - box.left - box.right) // 2), (0, 1))


def _folded(rng: Generator, page: Plane) -> Plane:
    return np.flip(page, pick(rng, [1, 1, 0])).copy()


def _scan(rng: Generator, first: Plane, second: Plane) -> Pair:
    step_mm = 1.0 if rng.random() < 0.8 else log_uniform(rng, 0.5, 2)
    capital_mm = log_uniform(rng, max(9, 7 * step_mm), 19)
    cell = max(1, _CAPITAL / capital_mm * step_mm)
    rows, columns = (max(4, round(n / cell)) for n in first.shape)
    # The pages must cover a whole number of square cells.
    width = round(columns * first.shape[0] / rows)
    first, second = (np.pad(page, ((0, 0), (0, width)))[:, :width].copy() for page in (first, second))
    snr = log_uniform(rng, 30, 200) if rng.random() < 0.85 else log_uniform(rng, 5, 30)
    picture = scanned(rng, [first, second], (rows, columns), step_mm, snr)
    return Pair(picture, (first, second))


def _letters(text: str, font: Path, size: int, centre: float) -> list[Letter]:
    edges = np.cumsum([0, *(_advance(font, size, character) for character in text)])
    middles = centre + (edges[1:] + edges[:-1] - edges[-1]) / 2
    return [Letter(ALPHABET.index(character), x) for character, x in zip(text, middles, strict=True)]


@functools.cache
def _advance(font: Path, size: int, character: str) -> float:
    return face(font, size).getlength(character)


def _strip(rng: Generator, pair: Pair) -> Strips:
    """One pair as the network sees it, framed with the errors that real framing has."""
    first, second = pair.pages
    area = strip_around(first + second > 0.4)
    shape = strip_shape(area)
    area = Box(*(np.array(area) + rng.normal(0, 0.2, 4)))
    down, across = np.divide(pair.picture.shape, first.shape)
    layers = np.stack([resample(page, shape, area).clip(0, 1) for page in pair.pages])
    letters = np.zeros((len(ALPHABET), 1, shape[1] // STRIP_COLUMN_STEP), np.float32)
    middles = area.left + (np.arange(letters.shape[2]) + 0.5) * area.width / letters.shape[2]
    for kind, x in pair.letters:
        nearness = 1.3 - abs(middles - x) * letters.shape[2] / area.width
        letters[kind] = np.maximum(letters[kind], nearness.clip(0, 1))
    return Strips(resample(pair.picture, shape, area.scaled(across, down))[None], layers, letters)


def _stack(samples: list[Strips]) -> Strips:
    """One batch, in which narrow strips are padded on both sides."""
    cells = max(sample.letters.shape[-1] for sample in samples)

    def padded(part: Plane, own_cells: int) -> Plane:
        cell = part.shape[-1] // own_cells
        start = (cells - own_cells) // 2 * cell
        wide = np.zeros((*part.shape[:-1], cells * cell), np.float32)
        wide[..., start : start + part.shape[-1]] = part
        return wide

    rows = ([padded(part, sample.letters.shape[-1]) for part in sample] for sample in samples)
    return Strips(*map(np.stack, zip(*rows, strict=True)))
