"""The spot's size and the smallest usable cell, from a scan across the target of `spot_target`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.layers.spot_target import FLANK_MM, SCAN_COMMAND, WIDTHS_MM, Feature, layout
from hsbox.physics.cube import Cube
from hsbox.physics.spot import FWHM_PER_SIGMA, cell_centres

_COARSEST_STEP_MM, _MOST_POINTS = 0.5, 10_000
_MOST_SHIFT_MM = 5.0
_LEAST_EXPLAINED = 0.8  # of the scan's variance, for it to count as a scan of the target
_MOST_BROADENING = 1.25  # a usable cell looks at most this much wider than it is
_SEEN_SIGMAS = 5

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class SpotSize:
    """`light` and `model` are 1 on bare paper. `apparent_mm` is each feature's own FWHM, NaN if too faint."""

    fwhm_mm: float
    scale: float  # printed mm for each mm that the plotter moved
    x_mm: Floats
    light: Floats
    model: Floats
    features: list[Feature]
    apparent_mm: Floats
    simulated: bool

    @property
    def smallest_cell_mm(self) -> float | None:
        """The printed width from which on every bar and gap looks about as wide as it is."""
        widths = np.array([feature.width_mm for feature in self.features])
        too_wide = widths[~(self.apparent_mm <= _MOST_BROADENING * widths)]
        return next((width for width in WIDTHS_MM if width > too_wide.max(initial=0)), None)

    def summary(self) -> dict[str, Any]:
        features = [
            {"kind": feature.kind, "width_mm": feature.width_mm, "fwhm_mm": None if np.isnan(seen) else seen}
            for feature, seen in zip(self.features, self.apparent_mm.tolist(), strict=True)
        ]
        figures = {"fwhm_mm": self.fwhm_mm, "smallest_cell_mm": self.smallest_cell_mm, "scale": self.scale}
        return figures | {"features": features, "simulated": self.simulated}


def measure_spot(cube: Cube) -> SpotSize:
    """Fit the whole target, blurred by a Gaussian spot, to the scan; then take each feature's width at half depth.

    The sheet may be up to 5 mm off, turned end for end, or printed a few per cent out of scale.
    """
    x, light = _profile(cube)
    fits = [_fit(x, one) for one in (light, light[::-1])]
    backwards = fits[1][0] < fits[0][0]
    light = light[::-1] if backwards else light
    squares, shift, scale, fwhm = fits[backwards]
    if not squares < (1 - _LEAST_EXPLAINED) * light.var() * len(light):
        raise InputError(
            "The scan does not show the target's bars.",
            "Print `hsbox spot print` at 100 %, and scan one sheet from its left marks.",
        )
    along = x * scale + shift
    cover = _cover(along, fwhm)
    slope, paper = np.polyfit(cover, light, 1)
    light, model = light / paper, 1 + slope / paper * cover
    features = layout()[0]
    apparent = np.array([_apparent_width(one, along, light, float(np.std(light - model))) for one in features])
    return SpotSize(fwhm, scale, along, light, model, features, apparent, cube.simulated)


def _profile(cube: Cube) -> tuple[Floats, Floats]:
    columns = cube.values.shape[1]
    if cube.step_mm is None or cube.step_mm > _COARSEST_STEP_MM or not 100 <= columns <= _MOST_POINTS:
        raise InputError(
            f"The scan is not a line across the target at a known step of at most {_COARSEST_STEP_MM} mm.",
            f"Scan it with `{SCAN_COMMAND}`, or give a file's step with --step.",
        )
    light = np.asarray(cube.values.mean(axis=(0, 2), dtype=np.float64))
    if not np.isfinite(light).all() or (cube.saturated is not None and cube.saturated.any()):
        raise InputError("The scan is unfinished or has saturated points.", "Finish it, or scan again on the sheet.")
    return cell_centres(columns, cube.step_mm), light


def _cover(along: Floats, fwhm_mm: float) -> Floats:
    """How much of the spot lies on ink."""
    grid = np.linspace(-6, 6, 481)
    below = np.cumsum(np.exp(-0.5 * grid**2))
    edges = (along[:, None, None] - np.array(layout()[1])) * FWHM_PER_SIGMA / fwhm_mm
    passed = np.interp(edges, grid + (grid[1] - grid[0]) / 2, below / below[-1])
    return np.asarray((passed[..., 0] - passed[..., 1]).sum(axis=1))


def _fit(x: Floats, light: Floats) -> tuple[float, float, float, float]:
    """The sum of squared errors, shift, scale and FWHM of the best match."""
    from scipy.optimize import least_squares

    def errors(cover: Floats) -> Floats:
        cover, centred = cover - cover.mean(), light - light.mean()
        return np.asarray(centred - min(cover @ centred / max(cover @ cover, 1e-12), 0) * cover)  # ink darkens

    fine = np.arange(-20, x[-1] + 20, 0.1)
    rough = _cover(fine, 2.0)
    starts = [
        (shift, scale) for shift in np.arange(-1, 1.01, 0.1) * _MOST_SHIFT_MM for scale in np.arange(0.94, 1.061, 0.01)
    ]
    start = min(starts, key=lambda one: float(np.sum(errors(np.interp(x * one[1] + one[0], fine, rough)) ** 2)))
    best = least_squares(
        lambda one: errors(_cover(x * one[1] + one[0], one[2])),
        (*start, 2.0),
        bounds=((-20, 0.9, 0.1), (20, 1.1, 10)),
        x_scale=(1, 0.01, 1),
        diff_step=1e-4,
    )
    return 2 * float(best.cost), float(best.x[0]), float(best.x[1]), float(best.x[2])


def _apparent_width(feature: Feature, along: Floats, light: Floats, noise: float) -> float:
    """The full width at half maximum of one dip or peak, against the level beside it."""
    near = np.abs(along - feature.centre_mm) <= (feature.width_mm + FLANK_MM) / 2
    x, bump = along[near], light[near] * (1 if feature.kind == "gap" else -1)
    if len(x) < 7:
        return np.nan
    bump = bump - (bump[:2].mean() + bump[-2:].mean()) / 2
    centre = int(np.abs(x - feature.centre_mm).argmin())
    half = bump[max(centre - 1, 0) : centre + 2].mean() / 2
    below = np.flatnonzero(bump < half)
    before, after = below[below < centre], below[below > centre]
    if 2 * half < _SEEN_SIGMAS * noise or not len(before) or not len(after):
        return np.nan
    left, right = [before[-1], before[-1] + 1], [after[0], after[0] - 1]
    return float(np.interp(half, bump[right], x[right]) - np.interp(half, bump[left], x[left]))
