"""What the virtual camera photographs: a made-up still life, or a user's cube."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from hsbox.errors import InputError
from hsbox.formats.cubes import read_cube
from hsbox.physics.mask import WAVELENGTHS_NM, Floats, bell, blur

_MAX_SCENE_VALUES = 100_000_000


def _pigment(rng: np.random.Generator, hue: float) -> Floats:
    """A smooth reflectance. `hue` from 0 to 1 runs through blues and greens (a hump) to yellows and reds (an edge)."""
    if hue < 0.5:
        shape = bell(430 + 250 * hue, rng.uniform(25, 45)) + rng.uniform(0, 0.7) * bell(720, 35)
    else:
        shape = 1 / (1 + np.exp((490 + 260 * (hue - 0.5) - WAVELENGTHS_NM) / rng.uniform(10, 18)))
        shape = shape + rng.uniform(0, 0.3) * (hue > 0.8) * bell(420, 35)
    pigment: Floats = (0.05 + rng.uniform(0.45, 0.8) * shape / shape.max()).astype(np.float32)
    return pigment


def still_life(shape: tuple[int, int], rng: np.random.Generator) -> Floats:
    """A colour chart above three shaded balls. The chart's lower left patch is white."""
    y, x = np.meshgrid(*(np.linspace(0, 1, size, dtype=np.float32) for size in shape), indexing="ij")
    scene = (0.08 + 0.1 * y)[..., None] * np.ones(len(WAVELENGTHS_NM), np.float32)
    greys = [np.full(len(WAVELENGTHS_NM), level, np.float32) for level in (0.9, 0.6, 0.36, 0.2, 0.09, 0.03)]
    for index, spectrum in enumerate([*(_pigment(rng, hue) for hue in np.linspace(0, 1, 12)), *greys]):
        row, column = divmod(index, 6)
        scene[(abs(x - 0.125 - 0.15 * column) < 0.065) & (abs(y - 0.125 - 0.15 * row) < 0.065)] = spectrum
    for centre, hue in ((0.2, 0.9), (0.5, 0.4), (0.8, 0.1)):
        across, down = (x - centre) / 0.135, (y - 0.75) / 0.135
        inside = across**2 + down**2 < 1
        across, down = across[inside], down[inside]
        facing = 0.8 * np.sqrt(np.maximum(1 - across**2 - down**2, 0)) - 0.4 * across - 0.45 * down
        lit = np.maximum(facing, 0)[:, None]
        scene[inside] = _pigment(rng, hue) * (0.15 + 0.85 * lit) + 0.15 * lit**60
    return blur(scene, 0.6)


def load_scene(path: Path, shape: tuple[int, int]) -> Floats:
    """A cube file on the camera's bands, scaled and cropped to fill `shape`, with its brightest value at 1."""
    cube = read_cube(path)
    known = WAVELENGTHS_NM if cube.wavelengths_nm is None else cube.wavelengths_nm
    if len(known) != cube.values.shape[2] or known.min() > 420 or known.max() < 680:
        raise InputError(f"{path} does not cover 400 to 700 nm.", "Give --sim-scene a cube of visible light.")
    if cube.values.size > _MAX_SCENE_VALUES:
        raise InputError(f"{path} is over the limit of {_MAX_SCENE_VALUES:,} values.", "Give a smaller scene.")
    order = np.argsort(known)
    weights = np.array([np.interp(WAVELENGTHS_NM, known[order], order == band) for band in range(len(known))])
    bands = np.nan_to_num(np.asarray(cube.values, np.float32), posinf=0, neginf=0) @ weights.astype(np.float32)
    fitted = [ImageOps.fit(Image.fromarray(band), shape[::-1]) for band in np.moveaxis(bands, -1, 0)]
    scene: Floats = np.maximum(np.stack([np.asarray(band) for band in fitted], axis=-1), 0)
    return scene / np.float32(scene.max() or 1)
