"""The image sensor behind the mask: spectral sensitivity, colour filter array and noise."""

import numpy as np

from hsbox.physics.mask import WAVELENGTHS_NM, Floats, bell

MONO = "mono"
BAYER_PATTERNS = ("RGGB", "GRBG", "GBRG", "BGGR")


def bayer_curves(rng: np.random.Generator | None = None) -> Floats:
    """Red, green and blue sensitivity of a typical colour sensor, (3, bands); with `rng`, of a made-up one."""
    centres = np.array([[605.0, 675.0], [532.0, 720.0], [458.0, 760.0]])
    sigmas = np.array([[27.0, 42.0], [40.0, 60.0], [36.0, 60.0]])
    seconds, floor = np.array([[0.65], [0.15], [0.1]]), np.full((3, 1), 0.04)
    if rng is not None:
        centres += rng.uniform(-12, 12, (3, 2))
        sigmas *= rng.uniform(0.8, 1.25, (3, 2))
        seconds, floor = seconds * rng.uniform(0, 1.4, (3, 1)), floor * rng.uniform(0.2, 2, (3, 1))
    bells = bell(centres, sigmas)
    curves = bells[:, 0] + seconds * bells[:, 1] + floor
    scaled: Floats = (curves / curves.max(axis=1, keepdims=True)).astype(np.float32)
    return scaled


def mono_curve(rng: np.random.Generator | None = None) -> Floats:
    """Sensitivity of a typical monochrome sensor, (1, bands); with `rng`, of a made-up one."""
    centre, sigma = (560.0, 190.0) if rng is None else (rng.uniform(500, 620), rng.uniform(130, 500))
    return bell([centre], [sigma])


def infrared_cut(edge_nm: float = 650.0, softness_nm: float = 10.0) -> Floats:
    """Transmittance of an infrared-cut filter that passes half at `edge_nm`; the default, under 1 % at 700 nm."""
    passed: Floats = (1 / (1 + np.exp((WAVELENGTHS_NM - edge_nm) / softness_nm))).astype(np.float32)
    return passed


def apply_sensor(transmittance: Floats, curves: Floats, pattern: str) -> Floats:
    """Each pixel's response, Eq. 6's Φ: the mask times the sensor curve of that pixel's colour.

    `pattern` is `MONO`, with one curve, or one of `BAYER_PATTERNS`, with red, green and blue curves.
    """
    if pattern == MONO:
        return transmittance * curves[:1]
    response = np.empty_like(transmittance)
    for site, colour in enumerate(pattern):
        pixels = np.s_[site // 2 :: 2, site % 2 :: 2]
        np.multiply(transmittance[pixels], curves["RGB".index(colour)], out=response[pixels])
    return response


def add_noise(frame: Floats, rng: np.random.Generator, *, full_well: float = np.inf, read_sigma: float = 0.0) -> Floats:
    """Shot and read noise on a frame whose full scale is 1.

    `full_well` is the electrons at full scale; `read_sigma` is a fraction of full scale (the paper's is 5/255).
    """
    sigma = np.sqrt(np.maximum(frame, 0) / np.float32(full_well) + np.float32(read_sigma**2))
    return np.asarray(frame + sigma * rng.standard_normal(frame.shape, np.float32), np.float32)
