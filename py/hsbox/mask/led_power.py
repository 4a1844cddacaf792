"""Each LED's level at clear film, found without a power meter and without taking the mask out.

In logarithms, a pixel's readings are those levels less the sum of amount x absorbance. No amount is negative and many
are zero, so the readings have edges that show where clear film lies. Blur and noise smear the edges. A simulated print
is therefore adjusted (cover of each ink, strength, blur) together with the levels, until its quantiles match.
The inks' curves also serve as a wavelength scale, so the same fit corrects the LEDs' peaks.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsbox.physics import mask
from hsbox.physics.mask import PAPER_DROP_PX, Floats

DARKEST = 0.01  # transmittances are cut off here before a logarithm, which would amplify noise
MAX_PEAK_ERROR_NM = 15.0
_QUANTILES = np.array([0.005, 0.02, 0.06, 0.15, 0.3, 0.5, 0.75, 0.92])
_TRIAL_PX = 288
_LAYERS = 18  # of each ink, at three times the usual cover
_USUAL_COVER = 4.5  # drops over an average point
_STEP, _STEP_NM = 0.08, 2.0
_PEAK_SPREAD_NM = 3.0
_ITERATIONS = 5
_LEAST_SINGULAR = 0.05  # of the largest: inks that differ by less cannot be unmixed
_QUANTILE_ERROR = 0.04  # of a direction's spread
_COVER_SPREAD, _OTHER_SPREAD = 0.15, 0.7  # expected, in logarithms: between the inks' covers, and of the rest


@dataclass(frozen=True, eq=False)
class Print:
    """A simulated print: each ink's share of `_LAYERS`, blur, and a drop's strength over the given absorbances'."""

    shares: NDArray[Any]
    blur_px: float
    strength: float

    def amounts(self, stacks: Floats) -> Floats:
        """Its ink amounts, from `stack_layers`. A part of a layer is a fainter one, so they vary smoothly."""
        whole, part = np.divmod(np.clip(self.shares * _LAYERS, 0, _LAYERS - 1e-6), 1)
        inks = zip(stacks, whole.astype(int), part.astype(np.float32), strict=True)
        amounts = [stack[count] + rest * (stack[count + 1] - stack[count]) for stack, count, rest in inks]
        return np.asarray(np.stack(amounts, axis=-1) * self.strength, np.float32)


def stack_layers(side_px: int, ink_count: int, rng: np.random.Generator) -> Floats:
    """Drops over each pixel after no layer, one, two and so on: (inks, layers + 1, rows, columns)."""
    density = -np.log1p(-min(3 * _USUAL_COVER / ink_count / _LAYERS, 0.6)) / (np.pi * PAPER_DROP_PX**2 / 4)
    stacks = np.zeros((ink_count, _LAYERS + 1, side_px, side_px), np.float32)
    for stack in stacks:
        for layer in range(_LAYERS):
            stack[layer + 1] = stack[layer] + mask.print_layer((side_px, side_px), density, PAPER_DROP_PX, rng)
    return stacks


def with_noise(passed: Floats, noise: NDArray[Any]) -> Floats:
    """Transmittances with shot noise whose sigma at clear film is `noise`, for each LED."""
    draws = np.random.default_rng(0).standard_normal(passed.shape, np.float32)
    return passed + noise.astype(np.float32) * np.sqrt(passed) * draws


@dataclass(frozen=True, eq=False)
class Match:
    """Each LED's reading at clear film and how far its peak is from the datasheet's, and the print that fits."""

    clear: NDArray[Any]
    peak_errors_nm: NDArray[Any]
    like: Print
    misfit: float  # of the worst direction's quantiles, in expected errors


def match_print(
    readings: Floats, inks: Floats, leds: Callable[[NDArray[Any]], Floats], noise: NDArray[Any], *, fit_peaks: bool
) -> Match:
    """From evenly lit pixels of one colour, (pixels, LEDs).

    `leds(peak errors)` gives how each LED weighs the bands, as (bands, LEDs).
    """
    ink_count, led_count = len(inks), readings.shape[1]
    directions = _directions(inks @ leds(np.zeros(led_count)))
    scale = np.quantile(readings, 0.99, axis=0)
    measured = _quantiles(readings / scale, directions)
    weights = 1 / (_QUANTILE_ERROR * np.ptp(measured, axis=1, keepdims=True) + 0.005)
    stacks = stack_layers(_TRIAL_PX, ink_count, np.random.default_rng(0))

    def as_print(logs: NDArray[Any]) -> Print:
        cover, blur_px, strength = np.exp(logs[ink_count:])
        return Print(np.exp(logs[:ink_count]) * cover / 3, 0.7 * blur_px, strength)

    def simulate(logs: NDArray[Any], errors_nm: NDArray[Any]) -> Floats:
        trial = as_print(logs)
        passed = mask.blur(mask.transmittance(trial.amounts(stacks), inks) @ leds(errors_nm), trial.blur_px)
        return passed[::2, ::2].reshape(-1, led_count)

    def gaps(passed: Floats) -> NDArray[Any]:
        top = np.quantile(passed[::4], 0.99, axis=0)  # exposure, and so noise, follows the brightest pixels
        simulated = _quantiles(with_noise(passed / top, noise), directions) - (directions @ np.log(top))[:, None]
        return np.ravel((measured - simulated) * weights)

    by_level = np.repeat(directions * weights, len(_QUANTILES), axis=0)
    peak_spread_nm = _PEAK_SPREAD_NM if fit_peaks else 1e-3
    prior = np.diag(1 / np.repeat([_COVER_SPREAD, _OTHER_SPREAD, peak_spread_nm], [ink_count, 3, led_count]))
    logs, errors_nm = np.zeros(ink_count + 3), np.zeros(led_count)
    for iteration in range(_ITERATIONS):  # Gauss-Newton; the slopes change slowly, so they serve for two steps
        passed = simulate(logs, errors_nm)
        now = gaps(passed)
        if iteration % 2 == 0:
            redder = simulate(logs, errors_nm + _STEP_NM)
            slopes = [(gaps(simulate(logs + _STEP * unit, errors_nm)) - now) / _STEP for unit in np.eye(len(logs))]
            slopes += [(gaps(np.where(one, redder, passed)) - now) / _STEP_NM for one in np.eye(led_count, dtype=bool)]
        design = np.block([[np.transpose(slopes), by_level], [prior, np.zeros((len(prior), led_count))]])
        step = np.linalg.lstsq(design, -np.concatenate([now, prior @ np.append(logs, errors_nm)]), rcond=None)[0]
        by_print, by_peak, levels = np.split(step, [len(logs), len(prior)])
        logs = np.clip(logs + np.clip(by_print, -0.5, 0.5), -1.5, 1.2)
        errors_nm = np.clip(errors_nm + np.clip(by_peak, -6, 6), -MAX_PEAK_ERROR_NM, MAX_PEAK_ERROR_NM)
    left = (now + design[: len(now)] @ step).reshape(measured.shape)
    return Match(scale * np.exp(levels), errors_nm, as_print(logs), float(np.sqrt((left**2).mean(axis=1)).max()))


def _directions(absorbances: Floats) -> NDArray[Any]:
    """Unit rows over the LEDs: each alone, each less its neighbour, all together, and one that isolates each ink."""
    alone = np.eye(absorbances.shape[1])
    unmixing = np.linalg.pinv(absorbances.astype(np.float64), _LEAST_SINGULAR).T
    rows = np.concatenate([alone, np.diff(alone, axis=0), np.ones((1, len(alone))), unmixing])
    return np.array(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12))


def _quantiles(passed: Floats, directions: NDArray[Any]) -> NDArray[Any]:
    """Of absorbance along each direction, as (directions, quantiles)."""
    ordered = np.sort(directions.astype(np.float32) @ -np.log(np.maximum(passed, DARKEST)).T)
    return ordered[:, (_QUANTILES * ordered.shape[1]).astype(np.intp)]
