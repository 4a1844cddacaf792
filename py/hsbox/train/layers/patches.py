"""Training data for the enhancer: small scans of anything or nothing, and the ink under them."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter

from hsbox.layers.enhance.geometry import UPSCALE, Plane, stretch
from hsbox.layers.enhance.sharpen import COARSEST_STEP_MM, FINEST_STEP_MM, blur_code
from hsbox.train.layers import artwork
from hsbox.train.layers.artwork import any_font, log_uniform, pick
from hsbox.train.layers.fonts import Fonts
from hsbox.train.layers.scanning import scanned, shrunk

_SHAPES = [(12, 40), (20, 56), (20, 40), (24, 24), (32, 32), (44, 44)]
_POINTS_PER_BATCH = 16_000


class Patches(NamedTuple):
    """A batch: pictures with their blur (n, 2, rows, columns), and ink (n, 1, 4 rows, 4 columns)."""

    planes: Plane
    ink: Plane


def patch_batch(fonts: Fonts, seed: int, step: int) -> Patches:
    """The batch for one step of training."""
    rng = np.random.default_rng([seed, step])
    shape = pick(rng, _SHAPES)
    made = [_patch(rng, fonts, shape) for _ in range(_POINTS_PER_BATCH // (shape[0] * shape[1]))]
    return Patches(np.stack([patch.planes for patch in made]), np.stack([patch.ink for patch in made]))


def _patch(rng: Generator, fonts: Fonts, shape: tuple[int, int]) -> Patches:
    step_mm = pick(rng, [1, 1, 1, 2, 2, log_uniform(rng, FINEST_STEP_MM, COARSEST_STEP_MM)])
    fine = shape[0] * UPSCALE, shape[1] * UPSCALE
    kind, known = rng.random(), rng.random() < 0.75
    if kind < 0.14:
        ink, picture = np.zeros(fine, np.float32), _nothing(rng, shape, step_mm)
    elif kind < 0.22:  # pictures that no spot has blurred, such as the paper's synthetic ones
        ink = np.maximum.reduce(random_pages(rng, fonts, fine, log_uniform(rng, 0.4, 1.6)))
        picture, known = shrunk(rng, ink, shape), rng.random() < 0.2
    else:
        pages = random_pages(rng, fonts, fine, step_mm)
        snr = log_uniform(rng, 1.6, 12) if rng.random() < 0.6 else log_uniform(rng, 8, 120)
        ink, picture = np.maximum.reduce(pages), scanned(rng, pages, shape, step_mm, snr, share_cleaned=0.14)
    return Patches(np.stack([picture, np.full_like(picture, blur_code(step_mm if known else None))]), ink[None])


def _nothing(rng: Generator, shape: tuple[int, int], step_mm: float) -> Plane:
    """Bare paper at any depth, or plain noise."""
    if rng.random() < 0.7:
        return scanned(rng, [np.zeros(shape, np.float32)], shape, step_mm, log_uniform(rng, 1, 300), share_cleaned=0)
    noise = rng.random(shape) if rng.random() < 0.6 else rng.standard_normal(shape)
    return stretch(gaussian_filter(noise, pick(rng, [0, 0, rng.uniform(0.4, 1.5)])))


def random_pages(rng: Generator, fonts: Fonts, shape: tuple[int, int], step_mm: float) -> list[Plane]:
    """Writing, strokes, a drawing or a code, at four pixels to a point. Now and then there is a second page."""
    px_mm, kind = step_mm / UPSCALE, rng.random()
    if kind < 0.68:
        font = any_font(rng, fonts, 0.62)
        size = 2 * round(log_uniform(rng, max(9, 6 * step_mm), 30) / px_mm / 2)
        write = functools.partial(_writing, rng, font, size, shape)
        return [write(), write()] if rng.random() < 0.1 else [write()]
    if kind < 0.79:
        return [artwork.strokes(rng, shape, px_mm)]
    return [artwork.drawing(rng, shape, px_mm) if kind < 0.89 else artwork.code(rng, shape, px_mm, step_mm)]


def _writing(rng: Generator, font: Path, size: int, shape: tuple[int, int]) -> Plane:
    if rng.random() < 0.3:
        ink = artwork.paragraph(rng, font, size, shape)
    else:
        size = min(size, 2 * round(shape[0] * rng.uniform(0.45, 0.66)))
        length = max(1, round(rng.uniform(0.8, 1.9) * shape[1] / size))
        across, down = rng.normal(0, [5, 1.5 + max(0, shape[0] - size) / 6])
        ink = artwork.write(artwork.word(rng, length, rng.random() < 0.3), font, size, shape, (across, down))
    if rng.random() < 0.2:
        ink = artwork.distort(rng, ink)
    return np.flip(ink, pick(rng, [0, 1])) if rng.random() < 0.06 else ink
