"""Each pixel's response from about a dozen LEDs of unknown power, given the inks' and the sensor's curves.

1. The print is even on the large scale, so a smooth trend in one LED's frame is uneven light. The part that all
   LEDs share is the lenses' vignetting and is kept.
2. The pixels that lack an ink give each LED's level at clear film, and so its power, and correct
   its peak (see `led_power`).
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
from hsbox.mask.led_power import DARKEST, MAX_PEAK_ERROR_NM, Match, Print, match_print, stack_layers, with_noise
from hsbox.physics import mask
from hsbox.physics.frame import thumbnail
from hsbox.physics.light import Light, led_spectra
from hsbox.physics.mask import WAVELENGTHS_NM, Floats
from hsbox.physics.sensor import BAYER_PATTERNS, MONO

MIN_SIDE_PX = 64
_SITES = tuple(np.s_[row::2, column::2] for row in (0, 1) for column in (0, 1))
_SAMPLE_PIXELS = 250_000
_DOUBTFUL_MISFIT, _WORST_MISFIT = 1.5, 3.0  # simulated: under 1.3 with the right tables, over 3.5 with other inks
_NOISE = 0.008  # at clear film, in the colour that sees an LED best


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
        np.log(np.maximum(passed, DARKEST), out=logs[:, 1:])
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
    `doubt` is a warning for the user, or empty.
    """

    def __init__(
        self,
        frames: Sequence[NDArray[Any]],
        leds: Sequence[Light],
        inks: Floats,
        sensor: Floats,
        pattern: str | None,
        *,
        fit_peaks: bool = True,
    ) -> None:
        self._shape = frames[0].shape
        _check(self._shape, sensor, pattern)
        peaks, widths = np.array([(led.peak_nm, led.width_nm) for led in leds], np.float32).T
        self._trends = np.stack([_trend(frame, led) for frame, led in zip(frames, leds, strict=True)])
        even = np.stack(list(map(self._even_sample, frames, self._trends)), axis=-1)
        means = np.array([np.nanmean(even[pixels], axis=(0, 1)) for pixels in _SITES]).T  # (LEDs, sites)
        pattern = MONO if len(sensor) == 1 else pattern or _find_pattern(means, led_spectra(peaks, widths), sensor)
        curves = np.maximum(sensor[[0] * 4 if pattern == MONO else list(map("RGB".index, pattern))], 1e-4)
        noise = _NOISE / np.sqrt(np.maximum(means / means.max(axis=1, keepdims=True), 1e-4))
        best = int(noise.max(axis=0).argmin())  # the colour that sees all LEDs best: green, on a Bayer sensor
        readings = even[_SITES[best]].reshape(-1, len(leds))
        readings = readings[~np.isnan(readings).any(axis=1)]
        match = match_print(
            readings,
            inks,
            lambda errors: _seen(peaks + errors, widths, curves[best]).T,
            noise[:, best],
            fit_peaks=fit_peaks,
        )
        self.doubt = _doubt(match, leds)
        peaks = (peaks + match.peak_errors_nm).astype(np.float32)
        weights = np.stack([_seen(peaks, widths, curve) for curve in curves])  # (sites, LEDs, bands)
        film, amounts = _simulated_pixels(inks, match.like)
        # Colours differ a little in which side of an LED they see, and so in how dark the film looks on average.
        relative = np.maximum(means, 1e-4 * means.max(axis=1, keepdims=True)) / (weights @ film.mean(axis=0)).T
        self._clear = (relative / relative[:, best, None] * match.clear[:, None]).astype(np.float32)  # (LEDs, sites)
        self._curves = _corrected_curves(curves, self._clear, led_spectra(peaks, widths) @ curves.T, peaks)
        self._inversions = [_fit_inversion(inks, weights[site].T, film, amounts, noise[:, site]) for site in range(4)]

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

    def _even_sample(self, frame: NDArray[Any], trend: NDArray[np.float64]) -> Floats:
        """Some of a frame's pixels, as if the light were even."""
        step = int(np.sqrt(frame.size / _SAMPLE_PIXELS)) | 1  # odd, so the sample keeps the Bayer order
        even: Floats = frame[::step, ::step] / self._brightness(trend, step=step)
        release(frame)
        return even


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


def _doubt(match: Match, leds: Sequence[Light]) -> str:
    remedy = "Check that the tables are those of these inks and LEDs. If a wrong LED was lit, start over (--restart)."
    if match.misfit > _WORST_MISFIT:
        raise InputError("The frames do not look like a print of these inks under these LEDs.", remedy)
    worst = int(np.abs(match.peak_errors_nm).argmax())
    if abs(match.peak_errors_nm[worst]) >= MAX_PEAK_ERROR_NM:
        name = f"{leds[worst].peak_nm:g} nm"
        raise InputError(f"The frame of the {name} LED shows light over {MAX_PEAK_ERROR_NM:g} nm from that.", remedy)
    return f"The frames fit the inks and LEDs only roughly. {remedy}" if match.misfit > _DOUBTFUL_MISFIT else ""


def _seen(peaks_nm: NDArray[Any], widths_nm: Floats, curve: Floats) -> Floats:
    """How each LED weighs the bands, through this sensor curve: (LEDs, bands), with rows that sum to 1."""
    weights = led_spectra(peaks_nm, widths_nm) * curve
    return np.array(weights / weights.sum(axis=1, keepdims=True), np.float32)


def _find_pattern(means: NDArray[Any], spectra: Floats, sensor: Floats) -> str:
    shares = means / means.sum(axis=1, keepdims=True)

    def misfit(pattern: str) -> float:
        expected = spectra @ sensor[list(map("RGB".index, pattern))].T
        return float(np.abs(expected / expected.sum(axis=1, keepdims=True) - shares).sum())

    return min(BAYER_PATTERNS, key=misfit)


def _simulated_pixels(inks: Floats, like: Print) -> tuple[Floats, Floats]:
    """Blurred transmittances, and ink amounts, of prints whose inks are a little unlike the given ones."""
    rng = np.random.default_rng(0)
    films, amounts = [], []
    for shift_nm, _ in itertools.product((1.0, 4.0), range(8)):
        drops = like.amounts(stack_layers(48, len(inks), rng))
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
    passed = with_noise(film @ leds, noise)
    to_amounts = _regress(_Inversion.logarithms(passed), amounts)
    stacked, inputs = _Inversion(inks, leds, to_amounts, np.zeros(0, np.float32)).stacked(passed)
    return _Inversion(inks, leds, to_amounts, _regress(inputs, film - stacked))


def _regress(inputs: Floats, targets: Floats) -> Floats:
    wide = inputs.astype(np.float64)
    normal = wide.T @ wide + 1e-6 * len(inputs) * np.eye(inputs.shape[1])
    return np.linalg.solve(normal, wide.T @ targets).astype(np.float32)
