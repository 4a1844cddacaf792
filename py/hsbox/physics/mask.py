"""The printed mask: random ink drops whose transmittances multiply (Zhao et al., CVPR 2019, Eq. 1-3 and 6).

Inks are absorbances of one drop, shape (inks, bands), so Eq. 1's product is a sum in the exponent.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]

WAVELENGTHS_NM = np.arange(400.0, 701.0, 10.0)
PAPER_DENSITY = 0.01
PAPER_DROP_PX = 4.0
PAPER_LAYERS = 38


def bell(centre_nm: ArrayLike, sigma_nm: ArrayLike, wavelengths_nm: ArrayLike = WAVELENGTHS_NM) -> Floats:
    """Gaussian curves of height 1: one for each centre, with wavelength as the last axis."""
    centre, sigma = np.asarray(centre_nm)[..., None], np.asarray(sigma_nm)[..., None]
    curves: Floats = np.exp(-0.5 * ((np.asarray(wavelengths_nm) - centre) / sigma) ** 2).astype(np.float32)
    return curves


def synthetic_inks(count: int, rng: np.random.Generator) -> Floats:
    """Absorbances of `count` made-up dyes whose main bands are spread over the visible range.

    Like real dyes, each falls steeply on the long-wave side and has a weaker band on the short-wave side.
    """
    centre = 400 + 300 * (np.arange(count) + rng.uniform(0.15, 0.85, count)) / count
    sigma = rng.uniform(20, 50, count)
    shoulder = rng.uniform(0.1, 0.5, (count, 1)) * bell(centre - rng.uniform(1.0, 2.2, count) * sigma, sigma)
    shape = bell(centre, sigma) + shoulder
    peak, haze = rng.uniform(0.25, 0.7, (count, 1)), rng.uniform(0.0, 0.02, (count, 1))
    inks: Floats = (peak * shape / shape.max(axis=1, keepdims=True) + haze).astype(np.float32)
    return inks


def cmy_inks() -> Floats:
    """Absorbances of a generic dye inkjet's cyan, magenta and yellow: smooth estimates, not measurements."""
    cyan = 0.50 * bell(615, 42) + 0.30 * bell(690, 38) + 0.15 * bell(385, 30)
    magenta = 0.50 * bell(548, 28) + 0.24 * bell(500, 32) + 0.13 * bell(410, 42)
    yellow = 0.50 * bell(435, 36) + 0.14 * bell(385, 25)
    return np.array([cyan, magenta, yellow], np.float32) + np.float32(0.01)


def equal_cover_density(drop_px: float) -> float:
    """The density at which drops of this size cover as much film as the paper's do."""
    return PAPER_DENSITY * (PAPER_DROP_PX / drop_px) ** 2


def print_layer(shape: tuple[int, int], density: float, drop_px: float, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Eq. 2: the pixels that one layer covers, with `density` drop centres a pixel. Drops that touch merge."""
    radius = drop_px / 2
    reach = int(np.ceil(radius))
    # Drops centred just outside the frame reach into it, so they land on a larger field.
    field = (shape[0] + 2 * reach, shape[1] + 2 * reach)
    covered = np.zeros((field[0] + 2 * reach, field[1] + 2 * reach), np.bool_)
    count = rng.binomial(field[0] * field[1], min(density, 1.0))
    centres = rng.integers(field[0], size=count) * covered.shape[1] + rng.integers(field[1], size=count)
    steps = np.arange(2 * reach + 1)
    squares = (steps - reach - rng.uniform(-0.5, 0.5, (2, count, 1))).astype(np.float32) ** 2
    inside = squares[0][:, :, None] + squares[1][:, None, :] <= radius**2
    covered.reshape(-1)[(centres[:, None, None] + steps[:, None] * covered.shape[1] + steps)[inside]] = True
    return covered[2 * reach : 2 * reach + shape[0], 2 * reach : 2 * reach + shape[1]]


def print_amounts(
    shape: tuple[int, int],
    ink_count: int,
    rng: np.random.Generator,
    *,
    layers: int = PAPER_LAYERS,
    drop_px: float = PAPER_DROP_PX,
    density: float | None = None,
) -> Floats:
    """Drops of each ink over each pixel, (rows, columns, inks), with the inks taking turns layer by layer.

    Without a `density`, any size of drop covers as much film as the paper's.
    """
    density = equal_cover_density(drop_px) if density is None else density
    amounts = np.zeros((ink_count, *shape), np.uint16)
    for layer in range(layers):
        amounts[layer % ink_count] += print_layer(shape, density, drop_px, rng)
    return np.ascontiguousarray(np.moveaxis(amounts, 0, -1), np.float32)


def transmittance(amounts: Floats, inks: Floats, blur_px: float = 0.0) -> Floats:
    """Eq. 1 and 3: 10^-(sum of amount x absorbance), (..., bands).

    The relay lens blurs light, not ink, so `blur_px` (a Gaussian's sigma) applies after the exponent.
    """
    exponent = amounts.reshape(-1, len(inks)) @ (inks * -np.log(10)).astype(np.float32)
    return blur(np.exp(exponent, out=exponent).reshape(*amounts.shape[:-1], -1), blur_px)


def blur(image: Floats, sigma_px: float) -> Floats:
    """A Gaussian blur over the first two axes, mirrored at the edges."""
    if sigma_px <= 0:
        return image
    reach = int(np.ceil(3 * sigma_px))
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma_px) ** 2)
    weights = (weights / weights.sum()).astype(np.float32)
    for axis in (0, 1):
        margins = [(reach, reach) if each == axis else (0, 0) for each in range(image.ndim)]
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(image, margins, "symmetric"), len(weights), axis)
        image = np.einsum("...k,k->...", windows, weights)
    return image


def coded_frame(response: Floats, scene: Floats) -> Floats:
    """Eq. 6: each pixel's response times the scene's spectrum there, summed over the bands."""
    frame: Floats = np.einsum("...b,...b->...", response, scene)
    return frame
