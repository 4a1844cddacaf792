"""Random cameras for training: masks, inks, sensors, optics and noise."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.mask.reconstruct_units import red_first, sample_patches
from hsbox.physics import mask, sensor
from hsbox.physics.mask import Floats
from hsbox.train.mask.library import Library
from hsbox.train.mask.scenes import MAX_CROP, at_least

_PRINTS = 24
_RENEWAL_ODDS = 0.03


class Cameras(Protocol):
    def response(self, size: int, rng: np.random.Generator) -> Floats:
        """A (size, size, bands) piece of a calibration, scaled so that white gives about 1."""


class RandomCameras:
    """A new combination every time. Printing is the slow part, so a few prints are kept and slowly renewed."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._prints: list[Floats] = []

    def response(self, size: int, rng: np.random.Generator) -> Floats:
        if len(self._prints) < _PRINTS or rng.random() < _RENEWAL_ODDS:
            self._prints = [*self._prints[1 - _PRINTS :], _random_print(rng)]
        amounts = _piece(self._prints[rng.integers(len(self._prints))], size, 1, rng)
        inks = rng.permutation(self._inks(amounts.shape[2], rng))
        blur_px = rng.uniform(0.4, 1.5) if rng.random() < 0.15 else 0.0
        pattern = sensor.MONO if rng.random() < 0.15 else "RGGB"
        if pattern != sensor.MONO and rng.random() < 0.03:
            inks *= 0  # a bare sensor
        response = sensor.apply_sensor(mask.transmittance(amounts, inks, blur_px), self._curves(pattern, rng), pattern)
        vignetting = rng.uniform(0.45, 1.4) if rng.random() < 0.12 else 1.0
        response *= vignetting / (response[::3, ::3].mean() * response.shape[2])
        return response

    def _inks(self, count: int, rng: np.random.Generator) -> Floats:
        measured = [inks for inks in self._library.ink_sets if len(inks) == count or len(inks) > 2 * count > 6]
        if measured and rng.random() < (0.6 if count == 3 else 0.2):
            inks = _unlike(measured[rng.integers(len(measured))], count, rng)
        else:
            inks = mask.cmy_inks() if count == 3 and rng.random() < 0.7 else mask.synthetic_inks(count, rng)
        return inks * rng.uniform(0.8, 1.15, (count, 1)).astype(np.float32)

    def _curves(self, pattern: str, rng: np.random.Generator) -> Floats:
        measured = self._library.sensors
        if pattern == sensor.MONO:
            curves = sensor.mono_curve(rng) ** float(rng.random() < 0.6)
        elif measured and rng.random() < 0.2:
            return measured[rng.integers(len(measured))]
        else:
            curves = sensor.bayer_curves(rng)
        return curves * sensor.infrared_cut(rng.uniform(640, 690)) if rng.random() < 0.1 else curves


class OneCamera:
    """Pieces of one calibration, which may be memory-mapped."""

    def __init__(self, response: NDArray[Any]) -> None:
        self._response = at_least(response, MAX_CROP)
        patches = np.nan_to_num(sample_patches(response), posinf=0, neginf=0)
        self._gain, self._flip = float(patches.sum(3).mean(dtype=np.float64)), red_first(patches)
        if not self._gain > 0:
            raise InputError("The calibration shows no response to light.", "Calibrate again, with the lamp on.")

    def response(self, size: int, rng: np.random.Generator) -> Floats:
        piece = _piece(self._response, size, 2, rng)[self._flip].astype(np.float32) / np.float32(self._gain)
        return np.nan_to_num(piece, copy=False, posinf=0, neginf=0)


def _piece(picture: Floats, size: int, stride: int, rng: np.random.Generator) -> Floats:
    top, left = stride * rng.integers((np.array(picture.shape[:2]) - size) // stride + 1)
    return picture[top : top + size, left : left + size]


def _random_print(rng: np.random.Generator) -> Floats:
    """Most prints are near the paper's; the rest have drops of 2 to 12 pixels, and few layers or many."""
    count = int(rng.choice([3, 4, 5, 6, 7, 8, 10], p=[0.13, 0.04, 0.04, 0.1, 0.42, 0.1, 0.17]))
    usual = rng.random() < 0.72
    drop_px = rng.uniform(3.5, 4.5) if usual else np.exp(rng.uniform(np.log(2), np.log(12)))
    layers = max(count, int(rng.integers(32, 44) if usual else rng.integers(9, 48)))
    density = mask.equal_cover_density(drop_px) * (mask.PAPER_LAYERS / layers) ** rng.random()
    return mask.print_amounts((MAX_CROP + 64,) * 2, count, rng, layers=layers, drop_px=drop_px, density=density)


def _unlike(inks: Floats, count: int, rng: np.random.Generator) -> Floats:
    """A fairly varied choice, as a user would make: the least correlated of a few random sets."""
    sets = [inks[rng.choice(len(inks), count, replace=False)] for _ in range(12)]
    return min(sets, key=lambda each: float(np.exp(4 * np.corrcoef(each)).sum()))


def expose(response: Floats, scene: Floats, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """A noisy frame, the response less any clipped pixels, and a slightly wrong idea of the noise variance."""
    clean = mask.coded_frame(response, scene)
    full_scale = max(float(response[::3, ::3].sum(2).max() * rng.uniform(0.55, 1.05)), 0.9 * float(clean.max()))
    kind = rng.random()
    if kind < 0.48:
        full_well, read_sigma = np.inf, _log_uniform(0.013, 0.028, rng)
    elif kind < 0.88:
        full_well, read_sigma = _log_uniform(4e3, 2e4, rng), _log_uniform(2e-4, 1e-3, rng)
    else:
        full_well, read_sigma = _log_uniform(200, 3e5, rng), _log_uniform(1e-4, 0.06, rng)
    frame = sensor.add_noise(clean / full_scale, rng, full_well=full_well, read_sigma=read_sigma) * full_scale
    shot, read = np.exp(rng.normal(0, [0.25, 0.12])) * (full_scale / full_well, (read_sigma * full_scale) ** 2)
    if rng.random() < 0.08:
        kept = (frame < np.quantile(frame[::3, ::3], rng.uniform(0.85, 1))) & (rng.random(frame.shape) > 0.002)
        frame, response = frame * kept, response * kept[..., None]
    return frame, response, float(read) + float(shot) * frame.clip(0)


def _log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(low * (high / low) ** rng.random())
