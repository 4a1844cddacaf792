"""Absorbance per mm from stacks of several thicknesses (Jiang et al. 2022, section 6.2)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.layers.materials.stacks import Floats, Light, mean_light
from hsbox.physics.materials import MAX_ABSORBANCE

MIN_ABSORBANCE = 2.0  # below this, absorbance is not linear in thickness
_SEEN_SIGMAS = 3  # a band has signal
_STACK_SEEN_SIGMAS = 6  # some band has: chance alone puts one of them near 3
_AS_WELL_KNOWN = 1.5  # times the characteristic band's error
_WELL_LIT = 0.1  # of the open beam's peak


class Absorbance(NamedTuple):
    """A stack's absorbance in each band and its standard deviation, NaN where no light was seen."""

    values: Floats
    error: Floats

    @property
    def clearest(self) -> int | None:
        """The band that is known best, or None if the stack let nothing through."""
        known = np.nan_to_num(self.error, nan=np.inf)
        return int(known.argmin()) if known.min() <= math.log10(math.e) / _STACK_SEEN_SIGMAS else None


@dataclass(frozen=True, eq=False)
class MaterialFit:
    """The line absorbance = intercept + per_mm x thickness, at the characteristic wavelength.

    Attributes:
        absorbance: (stacks, bands), NaN where no light was seen.
        f_values: the F statistic of each band, NaN where it could not be tested.
        band: the characteristic band; None, like the figures, if fewer than two stacks let light through.
        used: the stacks that the line was fitted to.
        error_per_mm: the standard error of the slope.
        rmse: the line's root mean squared error in absorbance, which the paper quotes.
        penetrable_mm: where the most transparent band reaches the most absorbance that the scanner can measure.
    """

    thickness_mm: Floats
    wavelengths_nm: Floats
    absorbance: Floats
    f_values: Floats
    used: NDArray[np.bool_]
    layer_mm: float | None
    simulated: bool
    notes: tuple[str, ...]
    band: int | None = None
    per_mm: float | None = None
    error_per_mm: float | None = None
    intercept: float | None = None
    rmse: float | None = None
    penetrable_mm: float | None = None

    def summary(self) -> dict[str, Any]:
        depth, band = self.penetrable_mm, self.band
        return {
            "absorbance_per_mm": self.per_mm,
            "error_per_mm": self.error_per_mm,
            "intercept": self.intercept,
            "rmse": self.rmse,
            "characteristic_nm": None if band is None else float(self.wavelengths_nm[band]),
            "penetrable_mm": depth,
            "penetrable_layers": None if depth is None or self.layer_mm is None else round(depth / self.layer_mm),
            "thickness_mm": self.thickness_mm.tolist(),
            "absorbance": None if band is None else self.absorbance[:, band].tolist(),
            "used": self.used.tolist(),
            "notes": list(self.notes),
            "simulated": self.simulated,
        }


def absorbance_of(stack: Light, reference: Light | None) -> Absorbance:
    """log10(reference / stack), of the smoothed spectra."""
    if reference is not None:
        stack.require_like(reference)
    elif not stack.relative:
        raise InputError(f"{stack.source} holds counts, with no reference.", "Give a scan of no sample as --reference.")
    white = np.ones(len(stack.values)) if reference is None else reference.smoothed
    if white.max() <= 0:
        raise InputError("The reference holds no light.", "Scan it again with the lamp on and no sample.")
    seen = (stack.smoothed > _SEEN_SIGMAS * stack.noise) & (white > _WELL_LIT * white.max())
    light = np.where(seen, stack.smoothed, np.nan)
    return Absorbance(np.log10(white / light), math.log10(math.e) * stack.noise / light)


def fit_material(
    stacks: Sequence[tuple[float, Light]], reference: Light | None = None, layer_mm: float | None = None
) -> MaterialFit:
    """Fit (thickness in mm, light) pairs. Those of equal thickness are averaged."""
    thicknesses = sorted({thickness for thickness, _ in stacks})
    if not thicknesses or not all(0 < length < math.inf for length in (*thicknesses, layer_mm or 1)):
        raise InputError(
            "Thicknesses must be above zero.", "Give each in mm, and the scan of no sample as --reference."
        )
    lights = [mean_light([light for thickness, light in stacks if thickness == wanted]) for wanted in thicknesses]
    for light in lights[1:]:
        light.require_like(lights[0])
    measured = [absorbance_of(light, reference) for light in lights]
    x, values, errors = np.array(thicknesses), *map(np.array, zip(*measured, strict=True))
    least = np.array([np.nan if one.clearest is None else one.values[one.clearest] for one in measured])
    simulated = any(light.simulated for light in lights) or (reference is not None and reference.simulated)
    common: dict[str, Any] = {"layer_mm": layer_mm, "simulated": simulated}
    tested = _at_least_two(least >= MIN_ABSORBANCE, least)
    f_values = _f_test(x[tested], values[tested], errors[tested])
    if np.isnan(f_values).all():
        nothing = np.zeros(len(x), bool)
        return MaterialFit(
            x, lights[0].wavelengths_nm, values, f_values, nothing, notes=(_why_no_line(least),), **common
        )
    band = int(np.nanargmax(f_values))
    y, error = values[:, band], errors[:, band]
    in_range = (y >= MIN_ABSORBANCE - 2 * error) & (y <= MAX_ABSORBANCE + 2 * error)
    used = _at_least_two(in_range, y)
    notes = (
        () if in_range.sum() >= 2 else ("Fewer than two stacks lie in absorbance 2 to 5, so the nearest were used.",)
    )
    line = _least_squares(x[used], y[used], error[used])
    thickest = measured[np.flatnonzero(used)[-1]]
    as_well_known = thickest.error <= _AS_WELL_KNOWN * thickest.error[band]
    headroom = float(thickest.values[band] - thickest.values[as_well_known].min())
    line["penetrable_mm"] = (MAX_ABSORBANCE + headroom - line["intercept"]) / line["per_mm"]
    return MaterialFit(x, lights[0].wavelengths_nm, values, f_values, used, notes=notes, band=band, **line, **common)


def _at_least_two(chosen: NDArray[np.bool_], absorbance: Floats) -> NDArray[np.bool_]:
    """`chosen`, or if that is too few for a line, the two stacks nearest the middle of the range."""
    if chosen.sum() >= 2:
        return chosen
    nearest = np.argsort(np.abs(absorbance - (MIN_ABSORBANCE + MAX_ABSORBANCE) / 2))[:2]
    return np.asarray(np.isin(np.arange(len(chosen)), nearest) & np.isfinite(absorbance))


def _f_test(x: Floats, values: Floats, errors: Floats) -> Floats:
    """The F statistic of each band's regression on thickness.

    The residual variance is never taken below the measured noise. Otherwise, with a handful of stacks and
    hundreds of bands, the winner is whichever noisy band happened to fall on a line.
    """
    if len(x) < 2:
        return np.full(values.shape[1], np.nan)
    dx, dy = x - x.mean(), values - values.mean(axis=0)
    slopes = dx @ dy / (dx @ dx)
    residual = ((dy - np.outer(dx, slopes)) ** 2).sum(axis=0) / max(len(x) - 2, 1)
    variance = np.maximum(np.maximum(residual, (errors**2).mean(axis=0)), 1e-12)
    return np.where(slopes > 0, slopes**2 * (dx @ dx) / variance, np.nan)


def _least_squares(x: Floats, y: Floats, error: Floats) -> dict[str, Any]:
    dx = x - x.mean()
    slope = float(dx @ y / (dx @ dx))
    if slope <= 0:
        raise InputError("Absorbance does not rise with thickness.", "Check which thickness belongs to which scan.")
    squares = float(((y - y.mean() - slope * dx) ** 2).sum())
    from_scatter = squares / max(len(x) - 2, 1) / (dx @ dx)
    from_noise = (dx**2 @ error**2) / (dx @ dx) ** 2
    return {
        "per_mm": slope,
        "error_per_mm": math.sqrt(max(from_scatter, from_noise)),
        "intercept": float(y.mean() - slope * x.mean()),
        "rmse": math.sqrt(squares / len(x)),
    }


def _why_no_line(least: Floats) -> str:
    seen = int(np.isfinite(least).sum())
    if seen > 1:
        raise InputError("Absorbance does not rise with thickness.", "Check which thickness belongs to which scan.")
    if seen == 0:
        return "No signal was detected: the material is opaque at this thickness."
    return f"Light came through only one stack, at absorbance {np.nanmin(least):.2f}. A slope needs two thicknesses."
