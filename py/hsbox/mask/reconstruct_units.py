"""What one frame says of its own exposure and noise, so that the models always see the same units."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsbox.formats.blocks import release
from hsbox.physics.mask import Floats

LEVEL = 0.2  # the root mean square brightness at which a scene is handed to a model
_COLOUR_SENSOR = 0.1  # red and blue sites' mean wavelengths differ by more than this share of the range
_FAMILIAR = (0.6, 10.0, 0.25)  # the largest root mean square, peak and noise of a tile in training, roughly
_BLACK = 1e-20
_PATCH = 8
_MAX_PATCHES = 48  # along each side
_SPECTRAL_TERMS = 6
_PATCHES_PER_BIN = 60
_QUIET_SHARE = 0.15
_QUIET_VARIANCE = 0.8  # that quantile of a patch's sample variance, for pure noise of variance 1


@dataclass(frozen=True)
class Units:
    """The scales of a shot.

    Attributes:
        gain: the mean response to a flat spectrum of 1. A model sees response / gain.
        brightness: a model sees frame / (gain x brightness), and returns cube / brightness.
        read_variance, shot_variance: the model's frame has noise of variance read + shot x frame.
        flip: see `red_first`.
    """

    gain: float
    brightness: float
    read_variance: float
    shot_variance: float
    flip: tuple[slice, slice]

    def with_room_for(self, frame: Floats) -> "Units":
        """The same shot in larger units, if this tile is brighter or noisier than any that a model has met."""
        seen = frame.astype(np.float64) / (self.gain * self.brightness)
        sizes = np.sqrt(np.mean(seen**2)), seen.max(), self.read_variance**0.5
        factor = max(1.0, float(np.max(np.divide(sizes, _FAMILIAR))))
        return replace(
            self,
            brightness=self.brightness * factor,
            read_variance=self.read_variance / factor**2,
            shot_variance=self.shot_variance / factor,
        )


def sample_patches(picture: NDArray[Any]) -> Floats:
    """Small squares from all over a picture, which may be mapped: (patches, rows, columns, ...). Corners are even."""
    height, width = (min(_PATCH, length) for length in picture.shape[:2])
    tops, lefts = (
        np.linspace(0, length - size, min(_MAX_PATCHES, length // size)).astype(int) // 2 * 2
        for length, size in zip(picture.shape, (height, width), strict=False)
    )
    patches = []
    for top in tops:
        patches.append(picture[top : top + height][:, lefts[:, None] + np.arange(width)].swapaxes(0, 1))
        release(picture)
    return np.concatenate(patches).astype(np.float32)


def measure_units(frames: Floats, responses: Floats) -> Units:
    """The units of a shot, from the same patches of its frame and response. Pixels left out are zero in both."""
    gain = float(responses.mean(dtype=np.float64)) * responses.shape[-1]
    frames, responses = frames.astype(np.float64) / gain, responses / np.float32(gain)
    seen = responses.sum((1, 2, 3))
    means = frames.sum((1, 2)) / np.maximum(seen, 0.05 * seen.mean())
    brightness = max(float(np.sqrt(np.mean(means**2))) / LEVEL, _BLACK)
    return Units(gain, brightness, *_noise((frames / brightness).astype(np.float32), responses), red_first(responses))


def red_first(responses: Floats) -> tuple[slice, slice]:
    """The flips that make a picture with even sides RGGB, as models expect, given patches of its response."""
    if min(responses.shape[1:3]) < 2:
        return np.s_[:, :]
    spectra = np.array([responses[:, y::2, x::2].sum((0, 1, 2), dtype=np.float64) for y, x in np.ndindex(2, 2)])
    redness = spectra @ np.linspace(0, 1, spectra.shape[1]) / np.maximum(spectra.sum(1), 1e-300)
    down, across = divmod(int(redness.argmax()), 2) if np.ptp(redness) > _COLOUR_SENSOR else (0, 0)
    return np.s_[:: 1 - 2 * down, :: 1 - 2 * across]


def _noise(frames: Floats, responses: Floats) -> tuple[float, float]:
    """Read and shot variance. Texture only ever adds to a fit's residual, so the quietest patches tell the noise."""
    usable = (responses.any(3).mean((1, 2)) > 0.9) & (frames != 0).any((1, 2))
    if frames[0].size < _PATCH**2 or not usable.any():
        return (0.05 * LEVEL) ** 2, 0.0
    level = frames[usable].mean((1, 2)).clip(0)
    variance = _residual_variance(frames[usable], responses[usable])
    bins = np.array_split(level.argsort(), max(1, len(level) // _PATCHES_PER_BIN))
    levels = np.array([level[each].mean() for each in bins])
    quiet = np.array([np.quantile(variance[each], _QUIET_SHARE) for each in bins]) / _QUIET_VARIANCE
    return _lower_line(levels, quiet + 1e-12)


def _residual_variance(frames: Floats, responses: Floats) -> NDArray[np.float64]:
    """What is left of each patch after fitting one smooth spectrum under a gentle shading."""
    bands = responses.shape[-1]
    cosines = np.cos(np.outer(np.arange(bands) + 0.5, np.arange(_SPECTRAL_TERMS)) * np.pi / bands)
    values = frames.reshape(len(frames), -1, 1).astype(np.float64)
    spectral = (responses.reshape(-1, bands) @ cosines).reshape(len(frames), -1, _SPECTRAL_TERMS)
    down, across = (np.indices((_PATCH, _PATCH)).reshape(2, -1) - (_PATCH - 1) / 2) / _PATCH
    shadings = np.stack([down, across, down * across, down**2, across**2], 1)
    design = np.concatenate([spectral, _fitted(spectral, values) * shadings / LEVEL], 2)
    squares = np.square(values - _fitted(design, values)).sum((1, 2))
    variance: NDArray[np.float64] = squares / (_PATCH**2 - design.shape[2])
    return variance


def _fitted(design: NDArray[Any], values: NDArray[np.float64]) -> NDArray[np.float64]:
    transposed = design.swapaxes(1, 2)
    gram = transposed @ design + 1e-7 * np.eye(design.shape[2])
    fitted: NDArray[np.float64] = design @ np.linalg.solve(gram, transposed @ values)
    return fitted


def _lower_line(levels: NDArray[np.float64], variances: NDArray[np.float64]) -> tuple[float, float]:
    """The line, with no negative term, that the most points lie near. A point below it counts heavily against it."""
    read = variances.min() * np.concatenate([np.geomspace(0.01, 0.5, 12), np.linspace(0.55, 1.4, 18)])
    shot = (variances / (levels + 1e-6)).min() * np.concatenate(
        [[0], np.geomspace(0.02, 0.5, 10), np.linspace(0.55, 1.5, 20)]
    )
    excess = np.log(variances / (read[:, None, None] + shot[:, None] * levels))
    cost = np.where(excess < 0, (excess / 0.1) ** 2, np.log1p((excess / 0.1) ** 2)).sum(2)
    best_read, best_shot = np.unravel_index(cost.argmin(), cost.shape)
    return float(read[best_read]), float(shot[best_shot])
