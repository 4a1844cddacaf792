"""A fast stand-in for scanning and extraction: from pages of ink straight to a picture, with random faults."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy.ndimage import gaussian_filter

from hsbox.layers.enhance.geometry import Plane, resample, stretch
from hsbox.layers.extract import extract
from hsbox.physics.cube import Cube
from hsbox.physics.spot import SPOT_FWHM_MM, cell_centres, through_spot
from hsbox.train.layers.artwork import log_uniform, pick

_SHRINKERS = (
    *(Image.Resampling.BILINEAR, Image.Resampling.BOX, Image.Resampling.BICUBIC) * 3,
    Image.Resampling.NEAREST,
)


def scanned(
    rng: Generator,
    pages: Sequence[Plane],
    shape: tuple[int, int],
    step_mm: float,
    snr: float,
    share_cleaned: float = 0.07,
) -> Plane:
    """The picture of stacked `pages` that cover `shape` points.

    `snr` is bare paper's light over a point's noise. With probability `share_cleaned`, the picture goes through the
    `best` method's own denoising, which is slow.
    """
    px_mm = step_mm * shape[0] / pages[0].shape[0]
    stopped = rng.uniform(0.7, 0.88) if rng.random() < 0.8 else rng.uniform(0.45, 0.95)
    shade = 1 - np.prod([1 - stopped * page for page in pages], 0)
    xs, ys = cell_centres(shape[1], step_mm), cell_centres(shape[0], step_mm)
    spot_mm = SPOT_FWHM_MM * (1 if rng.random() < 0.6 else rng.uniform(0.85, 1.3))
    light = (1 - through_spot(shade, px_mm, xs, ys, spot_mm)) * _uneven_paper(rng, shape, step_mm)
    noise = rng.standard_normal(shape)
    if rng.random() < 0.2:  # the dark level drifts from row to row
        noise += rng.uniform(0, 0.4) * rng.standard_normal((shape[0], 1))
    light = light + noise / snr
    if rng.random() < share_cleaned:
        cleaned = extract(Cube(light[..., None], step_mm=step_mm))
        if cleaned.content_found:
            return stretch(cleaned.image)
    return _normalised(rng, -light)


def shrunk(rng: Generator, ink: Plane, shape: tuple[int, int]) -> Plane:
    """The paper's degradation: scaled down, and blurred some of the time."""
    small = resample(ink, shape, kernel=pick(rng, _SHRINKERS)).clip(0, 1)
    return stretch(gaussian_filter(small, rng.uniform(0.3, 1.0)) if rng.random() < 0.35 else small)


def _uneven_paper(rng: Generator, shape: tuple[int, int], step_mm: float) -> Plane:
    fibres = gaussian_filter(rng.standard_normal(shape), log_uniform(rng, 0.6, 2) / step_mm)
    slope = rng.normal(0, 0.04, 2)
    lighting = slope[0] * np.linspace(-1, 1, shape[0])[:, None] + slope[1] * np.linspace(-1, 1, shape[1])
    return np.asarray(np.exp(rng.uniform(0.01, 0.09) * fibres / fibres.std() + lighting), np.float32)


def _normalised(rng: Generator, darkness: Plane) -> Plane:
    """Mostly between the 2nd and 98th percentiles, as extraction does it."""
    if rng.random() < 0.85:
        ordered = np.sort(darkness, None)
        darkness = darkness.clip(ordered[ordered.size // 50], ordered[-1 - ordered.size // 50])
    return stretch(darkness)
