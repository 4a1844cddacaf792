"""Each pixel's response from about a dozen LEDs of unknown power, given the inks' and the sensor's curves.

1. The print is even on the large scale, so a smooth trend in one LED's frame is uneven light. The part that all
   LEDs share is the lenses' vignetting and is kept.
2. An LED's brightest pixels are nearly clear film. How nearly is read off a simulated print with the same
   statistics, and that gives the LED's power.
3. A pixel's ink amounts follow from the logarithms of its transmittances, and give 10^-(amounts x absorbances).
4. Blur mixes light from different stacks of ink, which no amounts can imitate. What they leave unexplained is
   spread over the bands by a linear map, fitted to simulated prints with blur, noise and inexact curves.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.formats.blocks import release
from hsbox.physics import mask
from hsbox.physics.frame import thumbnail
from hsbox.physics.light import Light, led_spectra
from hsbox.physics.mask import WAVELENGTHS_NM, Floats
from hsbox.physics.sensor import BAYER_PATTERNS, MONO

MIN_SIDE_PX = 64
_SITES = tuple(np.s_[row::2, column::2] for row in (0, 1) for column in (0, 1))
_QUANTILES = (0.1, 0.5, 0.98)
_SAMPLE_PIXELS = 250_000
_DARKEST = 0.01  # transmittances are cut off here before the logarithm, which would amplify noise
_NOISE = 0.008  # at clear film, in the colour that sees an LED best


@dataclass(frozen=True)
class _Print:
    """A simulated print: layers of drops, blur, and a drop's strength over that of the given absorbances."""

    layers: int
    blur_px: float
    strength: float


@dataclass(frozen=True, eq=False)
class _Inversion:
    """Steps 3 and 4, for the pixels of one Bayer colour."""

    inks: Floats
    leds: Floats  # (bands, LEDs): how each LED weighs the bands, as this colour sees it
    to_amounts: Floats
    correction: Floats

    @staticmethod
    def logarithms(passed: Floats) -> Floats:
        logs = np.ones((len(passed), passed.shape[1] + 1), np.float32)
        np.log(np.maximum(passed, _DARKEST), out=logs[:, 1:])
        return logs

    def stacked(self, passed: Floats) -> tuple[Floats, Floats]:
        """The transmittance of each pixel's fitted ink amounts, and the inputs of the correction."""
        film = mask.transmittance(np.maximum(self.logarithms(passed) @ self.to_amounts, 0), self.inks)
        return film, np.concatenate([passed, film @ self.leds], axis=1)

    def film(self, passed: Floats) -> Floats:
        film, inputs = self.stacked(passed)
        film += inputs @ self.correction
        return np.maximum(film, 0, out=film)


class LedFit:
    """Fitted once to whole frames; `response` then works strip by strip.

    `frames` are dark-subtracted, one for each LED, at any exposures; they may be memory-mapped. `sensor` has red, green
    and blue curves, or one curve. `pattern` is found from the frames when it is None.
    """

    def __init__(
        self, frames: Sequence[NDArray[Any]], leds: Sequence[Light], inks: Floats, sensor: Floats, pattern: str | None
    ) -> None:
        self._shape = frames[0].shape
        _check(self._shape, sensor, pattern)
        peaks, widths = np.array([(led.peak_nm, led.width_nm) for led in leds], np.float32).T
        spectra = led_spectra(peaks, widths)
        self._trends = np.stack([_trend(frame, led) for frame, led in zip(frames, leds, strict=True)])
        means, quantiles = map(np.array, zip(*map(self._statistics, frames, self._trends), strict=True))
        self.pattern = MONO if len(sensor) == 1 else pattern or _find_pattern(means, spectra, sensor)
        curves = np.maximum(sensor[[0] * 4 if self.pattern == MONO else list(map("RGB".index, self.pattern))], 1e-4)
        weights = spectra[None] * curves[:, None]  # (sites, LEDs, bands)
        expected = weights.sum(axis=2).T
        weights /= weights.sum(axis=2, keepdims=True)
        best_sites = means.argmax(axis=1)
        like, clear = _match_print(inks, weights[best_sites, np.arange(len(leds))].T, quantiles)
        film, amounts = _simulated_pixels(inks, like)
        # Colours differ a little in which side of an LED they see, and so in how dark the film looks on average.
        darkening = (weights @ film.mean(axis=0)).T
        relative = np.maximum(means / darkening, 1e-4 * (means / darkening).max(axis=1, keepdims=True))
        relative /= relative[np.arange(len(leds)), best_sites, None]
        self._clear = (relative * clear[:, None]).astype(np.float32)  # (LEDs, sites)
        self._curves = _corrected_curves(curves, self._clear, expected, peaks)
        self._inversions = [
            _fit_inversion(inks, weights[site].T, film, amounts, _NOISE / np.sqrt(relative[:, site]))
            for site in range(4)
        ]

    def response(self, rows: Floats, first_row: int) -> Floats:
        """Φ for a strip of the frames, given as (rows, columns, LEDs). `first_row` is even."""
        span = slice(first_row, first_row + len(rows))
        light = np.stack([self._brightness(trend, span) for trend in self._trends], axis=-1)
        vignetting = self._brightness(self._trends.mean(axis=0), span)
        response = np.empty((*rows.shape[:2], len(WAVELENGTHS_NM)), np.float32)
        for site, pixels in enumerate(_SITES):
            passed = rows[pixels] / (light[pixels] * self._clear[:, site])
            film = self._inversions[site].film(passed.reshape(-1, passed.shape[-1]))
            film *= self._curves[site]
            np.multiply(film.reshape(response[pixels].shape), vignetting[pixels][..., None], out=response[pixels])
        return response

    def _brightness(self, trend: NDArray[np.float64], rows: slice = slice(None), step: int = 1) -> Floats:
        down, across = (legendre.legvander(np.linspace(-1, 1, size), len(trend) - 1) for size in self._shape)
        brightness: Floats = np.exp((down[rows][::step] @ trend @ across[::step].T).astype(np.float32))
        return brightness

    def _statistics(self, frame: NDArray[Any], trend: NDArray[np.float64]) -> tuple[NDArray[Any], NDArray[Any]]:
        """With the light made even: each Bayer colour's mean, and the quantiles of the brightest colour."""
        step = int(np.sqrt(frame.size / _SAMPLE_PIXELS)) | 1  # odd, so the sample keeps the Bayer order
        even = frame[::step, ::step] / self._brightness(trend, step=step)
        release(frame)
        means = np.array([np.nanmean(even[pixels]) for pixels in _SITES])
        return means, np.nanquantile(even[_SITES[means.argmax()]], _QUANTILES)


def _check(shape: tuple[int, ...], sensor: Floats, pattern: str | None) -> None:
    if min(shape) < MIN_SIDE_PX:
        raise InputError("The frames are too small for the LED route.", f"Use at least {MIN_SIDE_PX} pixels a side.")
    if pattern is not None and (pattern == MONO) != (len(sensor) == 1):
        raise InputError(
            f"The camera is {pattern}, but the sensor table has {len(sensor)} curve(s).",
            "Give one curve for a mono sensor, and r, g and b for a colour one.",
        )


def _trend(frame: NDArray[Any], led: Light) -> NDArray[np.float64]:
    """Legendre coefficients of the smooth part of a frame's logarithm, which is 0 at the centre."""
    blocks = thumbnail(np.nan_to_num(frame), 16 if min(frame.shape) * 3 > max(frame.shape) else 64)
    release(frame)
    if blocks.min() <= 0:
        raise InputError(
            f"Part of the frame of the {led.peak_nm:g} nm LED is black.",
            "Make the diffuser fill the view, or leave that LED out of the table.",
        )
    # A small frame holds too few drops to tell finer trends from chance.
    degree = 4 if frame.size > 1_000_000 else 2
    down, across = np.meshgrid(*((np.arange(size) + 0.5) * 2 / size - 1 for size in blocks.shape), indexing="ij")
    kept = np.add.outer(np.arange(degree + 1), np.arange(degree + 1)) <= degree
    design = legendre.legvander2d(down.ravel(), across.ravel(), [degree, degree])[:, kept.ravel()]
    trend = np.zeros(kept.shape)
    trend[kept] = np.linalg.lstsq(design, np.log(blocks.ravel()), rcond=None)[0]
    trend[0, 0] -= legendre.legval2d(0, 0, trend)
    return trend


def _find_pattern(means: NDArray[Any], spectra: Floats, sensor: Floats) -> str:
    shares = means / means.sum(axis=1, keepdims=True)

    def misfit(pattern: str) -> float:
        expected = spectra @ sensor[list(map("RGB".index, pattern))].T
        return float(np.abs(expected / expected.sum(axis=1, keepdims=True) - shares).sum())

    return min(BAYER_PATTERNS, key=misfit)


def _match_print(inks: Floats, leds: Floats, quantiles: NDArray[Any]) -> tuple[_Print, NDArray[Any]]:
    """The simulated print whose quantiles are most like these (LEDs, quantiles), and each LED's level at clear film."""
    rng = np.random.default_rng(0)
    trials = []
    for layers in (20, 38, 60):
        amounts = _amounts((192, 192), len(inks), layers, rng)
        for strength in (0.6, 1.0, 1.6):
            passed = mask.transmittance(amounts, strength * inks) @ leds
            for blur_px in (0.0, 0.5, 0.75, 1.0, 1.4):
                sample = np.sort(mask.blur(passed, blur_px)[::2, ::2].reshape(-1, leds.shape[1]).T)
                simulated = sample[:, (np.array(_QUANTILES) * sample.shape[1]).astype(int)]
                misfit = ((simulated / simulated[:, -1:] - quantiles / quantiles[:, -1:]) ** 2).sum()
                trials.append((misfit, _Print(layers, blur_px, strength), quantiles[:, -1] / simulated[:, -1]))
    return min(trials, key=lambda trial: trial[0])[1:]


def _amounts(shape: tuple[int, int], ink_count: int, layers: int, rng: np.random.Generator) -> Floats:
    """As much ink as `layers` of the paper's, shared equally between the inks."""
    rounds = max(round(layers / ink_count), 1)
    density = mask.PAPER_DENSITY * layers / (rounds * ink_count)
    return mask.print_amounts(shape, ink_count, rng, layers=rounds * ink_count, density=density)


def _simulated_pixels(inks: Floats, like: _Print) -> tuple[Floats, Floats]:
    """Blurred transmittances, and ink amounts, of prints whose inks are a little unlike the given ones."""
    rng = np.random.default_rng(0)
    films, amounts = [], []
    for shift_nm, _ in itertools.product((1.0, 4.0), range(8)):
        drops = _amounts((48, 48), len(inks), like.layers, rng) * np.float32(like.strength)
        shifted = [np.interp(WAVELENGTHS_NM + rng.normal(0, shift_nm), WAVELENGTHS_NM, ink) for ink in inks]
        film = mask.transmittance(drops, np.array(shifted, np.float32), like.blur_px) * np.float32(
            rng.uniform(0.95, 1.05)
        )
        films.append(film.reshape(-1, film.shape[-1]))
        amounts.append(mask.blur(drops, like.blur_px).reshape(-1, len(inks)))
    return np.concatenate(films)[::3], np.concatenate(amounts)[::3]


def _corrected_curves(curves: Floats, clear: Floats, expected: NDArray[Any], peaks_nm: Floats) -> Floats:
    """The LEDs measure how the colours compare with each other, so only the curves' sum is taken on trust."""
    ratios = clear / clear.sum(axis=1, keepdims=True) / (expected / expected.sum(axis=1, keepdims=True))
    factors = np.exp([np.interp(WAVELENGTHS_NM, peaks_nm, np.log(site)) for site in ratios.T])
    corrected: Floats = (curves * factors).astype(np.float32)
    return corrected


def _fit_inversion(inks: Floats, leds: Floats, film: Floats, amounts: Floats, noise: NDArray[Any]) -> _Inversion:
    passed = film @ leds
    passed += (noise * np.sqrt(passed) * np.random.default_rng(0).standard_normal(passed.shape)).astype(np.float32)
    to_amounts = _regress(_Inversion.logarithms(passed), amounts)
    stacked, inputs = _Inversion(inks, leds, to_amounts, np.zeros(0, np.float32)).stacked(passed)
    return _Inversion(inks, leds, to_amounts, _regress(inputs, film - stacked))


def _regress(inputs: Floats, targets: Floats) -> Floats:
    wide = inputs.astype(np.float64)
    normal = wide.T @ wide + 1e-6 * len(inputs) * np.eye(inputs.shape[1])
    return np.linalg.solve(normal, wide.T @ targets).astype(np.float32)
