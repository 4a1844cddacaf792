"""Denoising and fourfold super-resolution of one layer."""

import itertools
import math
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hsbox.errors import InputError
from hsbox.layers.enhance.geometry import UPSCALE, Plane, resample, stretch
from hsbox.layers.enhance.network import Network, sigmoid

MAX_POINTS = 4_000_000
MIN_SIDE = 4
FINEST_STEP_MM = 0.7  # the spot holds no finer detail, so closer points are averaged down to this
COARSEST_STEP_MM = 3.0
CELL = 4  # points a side for each logit of writing nearby

_FAINTEST = 0.1  # a picture that spans less than this is flat
_TILE = 256
_HALO = 40  # more than the network can see, so tiles join without a seam
_SURE = 9.5  # the logit that some cell must reach; the texture of bare paper stays below it
_LIKELY = 5.0  # where a verdict says that there is ink, the likeliest cell is raised to this


def enhance(
    image: ArrayLike, step_mm: float | None = None, *, has_ink: bool | None = None, model: str | Path = "enhance"
) -> Plane:
    """Infer the ink under a scanned picture, at four times its size. All 0 if it shows only noise or bare paper.

    Args:
        image: (rows, columns), from 0 to 1 with ink = 1, or on a larger scale. NaN marks a point that was not scanned.
        step_mm: the distance between points. Without it, the network judges the blur for itself.
        has_ink: extraction's verdict, if known. The spectra tell ink from noise better than the picture can.
        model: a file from `hsbox train enhance`, in place of the shipped model.

    Returns:
        (4 rows, 4 columns): the expected ink coverage, 0 to 1.
    """
    picture = checked_picture(image, step_mm)
    shape = picture.shape[0] * UPSCALE, picture.shape[1] * UPSCALE
    if has_ink is False or not picture.any():
        return np.zeros(shape, np.float32)
    if step_mm is not None and step_mm < FINEST_STEP_MM:
        rows, columns = (max(MIN_SIDE, round(n * step_mm / FINEST_STEP_MM)) for n in picture.shape)
        picture = stretch(resample(picture, (rows, columns)))
    ink, writing = _run_tiles(Network(model, "planes"), picture, blur_code(step_mm))
    if writing.max() < _SURE and not has_ink:
        return np.zeros(shape, np.float32)
    writing += max(0, _LIKELY - writing.max())
    ink *= resample(sigmoid(writing), (ink.shape[0], ink.shape[1]))
    ink = ink[: picture.shape[0] * UPSCALE, : picture.shape[1] * UPSCALE]
    return (ink if ink.shape == shape else resample(ink, shape)).clip(0, 1)


def blur_code(step_mm: float | None) -> float:
    """The network's second input, which grows with the spot's width in points. 0 means unknown."""
    return 0.0 if step_mm is None else 1 / min(max(step_mm, FINEST_STEP_MM), COARSEST_STEP_MM) + 0.5


def checked_picture(image: ArrayLike, step_mm: float | None) -> Plane:
    """`image` stretched to 0 to 1, with bare paper where it was not scanned. Refuses what is no picture."""
    values = np.asarray(image)
    if values.ndim != 2 or values.dtype.kind not in "biuf":
        raise InputError(
            f"A picture is a table of numbers, but this has shape {values.shape} and type {values.dtype}.",
            "Give a run, or the image.npy that `hsbox extract` writes.",
        )
    size = f"The picture has {values.shape[0]} rows and {values.shape[1]} columns"
    if min(values.shape) < MIN_SIDE:
        raise InputError(f"{size}; it needs {MIN_SIDE} of each.", "Scan a larger area, or use a finer step.")
    if values.size > MAX_POINTS:
        raise InputError(f"{size}, over the limit of {MAX_POINTS:,} points.", "Crop it, or scale it down.")
    if step_mm is not None and not (math.isfinite(step_mm) and step_mm > 0):
        raise InputError(f"The step is {step_mm} mm.", "Give the distance between points, above 0.")
    values = values.astype(np.float64)
    scanned = np.isfinite(values)
    if not scanned.any():
        raise InputError("The picture holds no number.", "Check that it is the right file.")
    if not scanned.all():
        values[~scanned] = np.percentile(values[scanned], 25)
    return stretch(values) if np.ptp(values) >= _FAINTEST else np.zeros(values.shape, np.float32)


def looks_inverted(image: ArrayLike) -> bool:
    """Whether nearly all of a picture's edge would count as ink, as when it shows dark writing on white."""
    picture = checked_picture(image, None)
    edge = np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])
    return bool(np.mean(edge > 0.5) > 0.9)


def _run_tiles(network: Network, picture: Plane, blur: float) -> tuple[Plane, Plane]:
    """Ink, and logits of writing nearby, for the picture padded to whole cells."""
    picture = np.pad(picture, [(0, -n % CELL) for n in picture.shape], "symmetric")
    rows, columns = picture.shape
    ink = np.empty((rows * UPSCALE, columns * UPSCALE), np.float32)
    writing = np.empty((rows // CELL, columns // CELL), np.float32)
    for top, left in itertools.product(range(0, rows, _TILE), range(0, columns, _TILE)):
        above, before = min(top, _HALO), min(left, _HALO)
        tile = picture[top - above : top + _TILE + _HALO, left - before : left + _TILE + _HALO]
        tile_ink, tile_writing = network(np.stack([tile, np.full_like(tile, blur)]))
        ink[_window(top, left, UPSCALE)] = sigmoid(tile_ink[0][_window(above, before, UPSCALE)])
        writing[_window(top, left, 1 / CELL)] = tile_writing[0][_window(above, before, 1 / CELL)]
    return ink, writing


def _window(top: int, left: int, scale: float) -> tuple[slice, slice]:
    return slice(int(top * scale), int((top + _TILE) * scale)), slice(int(left * scale), int((left + _TILE) * scale))
