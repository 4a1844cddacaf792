"""Small simulated shots for the reconstruction tests and benchmarks."""

import numpy as np

from hsbox.physics import mask, sensor
from hsbox.physics.cube import Cube


def calibration_of(shape, pattern="RGGB", drop_px=4.0, blur_px=0.0, seed=0):
    rng = np.random.default_rng(seed)
    count, curves = (10, sensor.mono_curve()) if pattern == sensor.MONO else (7, sensor.bayer_curves())
    amounts = mask.print_amounts(shape, count, rng, drop_px=drop_px)
    film = mask.transmittance(amounts, mask.synthetic_inks(count, rng), blur_px)
    return Cube(sensor.apply_sensor(film, curves, pattern), mask.WAVELENGTHS_NM)


def patchwork(shape, patch_px=40, seed=0):
    """Squares of smooth random spectra under uneven light."""
    rng = np.random.default_rng(seed)
    rows, columns = np.indices(shape)
    weights = rng.random((shape[0] // patch_px + 1, shape[1] // patch_px + 1, 4)) ** 2
    paints = 0.05 + 0.6 * weights @ mask.bell([430, 510, 590, 680], [45] * 4)
    light = 0.8 + 0.2 * np.sin(rows / 37 + columns / 53)
    return (paints[rows // patch_px, columns // patch_px] * light[..., None]).astype(np.float32)


def shoot(calibration, scene, read_sigma=0.002, full_well=np.inf, seed=0):
    clean = mask.coded_frame(calibration.values, scene)
    peak = clean.max()
    return peak * sensor.add_noise(
        clean / peak, np.random.default_rng(seed), full_well=full_well, read_sigma=read_sigma
    )


def psnr(cube, truth):
    return -10 * np.log10(np.mean((cube - truth) ** 2))
