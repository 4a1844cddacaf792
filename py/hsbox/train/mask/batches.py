"""Batches of simulated shots, in the units that the networks see."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hsbox.mask.reconstruct_units import LEVEL
from hsbox.physics import mask, sensor
from hsbox.physics.mask import Floats
from hsbox.train.mask.cameras import Cameras, OneCamera, expose
from hsbox.train.mask.scenes import MAX_CROP, SceneMaker, at_least, level_of

_VALIDATION_SEED = 2019
_VALIDATION_NOISE = ((np.inf, 5 / 255), (1e4, 4e-4))  # full well and read noise: the paper's, and a small sensor's


class Batch(NamedTuple):
    frame: Tensor
    response: Tensor
    variance: Tensor
    cube: Tensor
    unit: Tensor  # what 1 in `cube` is as a share of the scene's peak


def draw_batch(
    scenes: SceneMaker, cameras: Cameras, count: int, size: int, rng: np.random.Generator, device: str = "cpu"
) -> Batch:
    """`count` shots of `size` pixels square."""
    shots = []
    for _ in range(count):
        cube, level = scenes.crop(size, rng)
        frame, response, variance = expose(cameras.response(size, rng), cube, rng)
        # The rest of the frame, which sets the level, could be much brighter or darker than this crop's scene.
        unit = max(level, 0.02) / LEVEL * float(np.exp(rng.normal(0, 0.3)))
        shots.append((frame, response, variance, cube, unit))
    return _stacked(shots, device)


def validation_batches(cubes: Sequence[Floats], camera: OneCamera | None, device: str) -> list[Batch]:
    """The middle of each cube, untouched, at two noise levels, through `camera` or a mask like the paper's."""
    rng = np.random.default_rng(_VALIDATION_SEED)
    if camera is None:
        film = mask.transmittance(mask.print_amounts((MAX_CROP,) * 2, 7, rng), mask.synthetic_inks(7, rng))
        camera = OneCamera(sensor.apply_sensor(film, sensor.bayer_curves(), "RGGB"))
    batches = []
    for whole, (full_well, read_sigma) in itertools.product(cubes, _VALIDATION_NOISE):
        top, left = (max(0, length - MAX_CROP) // 2 for length in whole.shape[:2])
        cube = at_least(whole, MAX_CROP)[top : top + MAX_CROP, left : left + MAX_CROP]
        response = camera.response(MAX_CROP, rng)
        full_scale = 0.8 * float(response.sum(2).max())
        clean = mask.coded_frame(response, cube) / full_scale
        frame = sensor.add_noise(clean, rng, full_well=full_well, read_sigma=read_sigma)
        variance = (frame.clip(0) / full_well + read_sigma**2) * full_scale**2
        batches.append(_stacked([(frame * full_scale, response, variance, cube, level_of(whole) / LEVEL)], device))
    return batches


def _stacked(shots: list[tuple[Floats, Floats, Floats, Floats, float]], device: str) -> Batch:
    scaled = [
        (frame / unit, seen, variance / unit**2, cube / unit, unit) for frame, seen, variance, cube, unit in shots
    ]
    return Batch(*(torch.from_numpy(np.array(each, np.float32)).to(device) for each in zip(*scaled, strict=True)))
