"""A picture from one frame of a SWIR camera, whose lamp never lights the sample evenly."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.layers.algorithm1 import normalise
from hsbox.layers.extract import Extraction, extract
from hsbox.physics.cube import Cube

MAX_FRAME_PIXELS = 4_000_000
# The paper says "kernel size = 5". As a window of 5 x 5 pixels that leaves only noise, so we take it as sigma.
_BLUR_SIGMA_PX = 5
_FIT_SIDE = 64  # the lighting is fitted to about this many blocks along the longer side
_DEGREE = 4
_ROUNDS = 15

Floats = NDArray[np.float64]


def extract_frame(frame: NDArray[Any], method: str = "best", step_mm: float | None = None) -> Extraction:
    """Extract from a camera frame in which ink is dark.

    `paper` is `homogenise`, `best` divides by the `lighting`, and `raw` and `smoothed` only normalise.
    The verdict always rests on the evenly lit frame, since a lamp's bright patch is not content.
    """
    if frame.ndim != 2 or min(frame.shape) < 5 or frame.size > MAX_FRAME_PIXELS:
        raise InputError(
            f"A frame of shape {frame.shape} is not between 5 x 5 and {MAX_FRAME_PIXELS:,} pixels.",
            "Give one frame, cut to the sample with --crop.",
        )
    if not np.isfinite(frame).all():
        raise InputError("The frame has empty or infinite pixels.", "Fill them in, or leave them out with --crop.")
    light = np.asarray(frame, np.float64)
    cleaned = _without_stuck_pixels(light)
    lamp = lighting(cleaned)
    # With a step, extraction would try to undo the blur of the scanner's spot, which a camera does not have.
    result = even = extract(Cube(_with_even_noise(cleaned, lamp)[..., None]), "best")
    if method != "best":
        result = extract(Cube((homogenise(light) if method == "paper" else light)[..., None]), method)
    elif even.image.any():
        result = extract(Cube((cleaned / lamp)[..., None]), method)
    return replace(result, verdict=even.verdict, signal_to_noise=even.signal_to_noise, step_mm=step_mm, notes=())


def homogenise(frame: Floats) -> Floats:
    """Jiang et al. 2022, Appendix C: the mean of the normalised frame and its blurred negative. Ink stays dark."""
    from scipy.ndimage import gaussian_filter

    light = 1 - normalise(frame)
    return np.asarray(0.5 * light + 0.5 * (1 - gaussian_filter(light, _BLUR_SIGMA_PX)))


def lighting(frame: Floats) -> Floats:
    """The light through bare paper at each pixel: a smooth surface fitted to the frame, leaving out the ink.

    Unlike a blur, it does not sag under wide strokes, so they stay solid.
    """
    size = max(1, min(max(frame.shape) // _FIT_SIDE, min(frame.shape) // 8))
    rows, columns = (length // size for length in frame.shape)
    blocks = frame[: rows * size, : columns * size].reshape(rows, size, columns, size).mean(axis=(1, 3))
    if blocks.max() <= 0:
        return np.ones_like(frame)
    levels = np.log(np.maximum(blocks, 0.02 * blocks.max())).ravel()
    down, across = (_polynomials(np.arange(length), length) for length in frame.shape)
    centres = [(np.arange(count) + 0.5) * size - 0.5 for count in (rows, columns)]
    terms = np.kron(_polynomials(centres[0], frame.shape[0]), _polynomials(centres[1], frame.shape[1]))
    order = np.add.outer(np.arange(_DEGREE + 1), np.arange(_DEGREE + 1)).ravel()
    paper = np.ones(len(levels), bool)
    for round_number in range(_ROUNDS):
        # A stiff surface first, which cannot bend down into a word.
        allowed = terms * (order <= (2 if round_number < _ROUNDS // 2 else _DEGREE))
        fit = np.linalg.lstsq(allowed[paper], levels[paper], rcond=None)[0]
        misfit = levels - allowed @ fit
        paper = misfit >= -2.5 * np.median(np.abs(misfit[misfit >= np.median(misfit)]))
    return np.asarray(np.exp(down @ fit.reshape(_DEGREE + 1, -1) @ across.T))


def _with_even_noise(frame: Floats, lamp: Floats) -> Floats:
    """Level the noise as well as the light. Division alone turns the noise of a dim corner into marks."""
    noise = lighting(np.abs(np.diff(frame, axis=1, append=frame[:, -2:-1])))  # the same smooth fit, of the roughness
    return np.asarray(1 + (frame - lamp) / noise * np.median(noise / lamp))


def _polynomials(positions: NDArray[Any], length: int) -> Floats:
    return np.asarray(np.polynomial.legendre.legvander(2 * (positions + 0.5) / length - 1, _DEGREE), np.float64)


def _without_stuck_pixels(frame: Floats) -> Floats:
    """Replace the lone hot and dead pixels that every InGaAs sensor has."""
    padded = np.pad(frame, 1, "reflect")
    around = np.stack([padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]])
    middle = np.median(around, axis=0)
    margin = 8 * np.median(np.abs(frame - middle))
    return np.where((frame > around.max(axis=0) + margin) | (frame < around.min(axis=0) - margin), middle, frame)
