"""From a cube to a picture of what is written inside the sample, with a verdict on it."""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from hsbox import _core
from hsbox.config import Method
from hsbox.errors import InputError
from hsbox.layers import algorithm1
from hsbox.layers.usable import Usable, usable_part
from hsbox.layers.verdict import Verdict, judge
from hsbox.physics.cube import Cube
from hsbox.physics.spot import FWHM_PER_SIGMA, SPOT_FWHM_MM

METHODS: tuple[str, ...] = get_args(Method)
PAPER_BAND_NM = 1302.71  # the best single band for thick stacks, Jiang et al. 2022, section 4.1

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Extraction:
    """A picture on the scan's grid, and how it was made.

    Attributes:
        image: 0 to 1, ink = 1; 0 where nothing was measured. With `best` and nothing found, it is flat.
        linear: the same before any spatial filter, normalised as in the paper: noise shows in it.
        measured, saturated: the points that were scanned, and those of them that clipped.
        verdict: the same whatever the method.
        mean_difference: the paper's measure of contrast, of `image`. Pure noise scores about 0.5.
        selected_bands, selected_nm: the bands in the picture, in order of selection; empty for `best`.
        selection_curve: the mean difference after each step of Algorithm 1; empty unless the method is `paper`.
        band_weights: each band's weight in the picture, at most 1 in size.
        signal_to_noise: the light through bare paper over the noise of one point, with `best`'s weights.
        notes: sentences for the user.
    """

    method: str
    image: Floats
    linear: Floats
    measured: NDArray[np.bool_]
    saturated: NDArray[np.bool_]
    verdict: Verdict
    mean_difference: float
    selected_bands: tuple[int, ...]
    selected_nm: tuple[float, ...]
    selection_curve: Floats
    band_weights: Floats
    signal_to_noise: float
    notes: tuple[str, ...]
    wavelengths_nm: Floats | None
    step_mm: float | None
    simulated: bool

    @property
    def content_found(self) -> bool:
        """Whether the scan holds writing."""
        return self.verdict.kind == "writing"

    def summary(self) -> dict[str, Any]:
        """The result without its arrays, for JSON. `selected_nm` is None if the cube has no wavelengths."""
        selection = {"selected_bands": list(self.selected_bands), "selected_nm": list(self.selected_nm) or None}
        return {
            "method": self.method,
            "content_found": self.content_found,
            "mean_difference": self.mean_difference,
            **(selection if self.method != "best" else {}),
            "verdict": self.verdict.summary(),
            "signal_to_noise": self.signal_to_noise,
            "notes": list(self.notes),
            "simulated": self.simulated,
        }


@dataclass(frozen=True, eq=False)
class _Picture:
    """A method's result. Bands are counted among the usable ones."""

    image: Floats
    linear: Floats
    weights: Floats
    curve: Floats
    bands: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()


def extract(cube: Cube, method: str = "best", *, band_nm: float | None = None) -> Extraction:
    """Make a picture of the ink in a sample, and judge whether there is any.

    Args:
        cube: the light that came through, in any linear unit. NaN marks points not yet scanned.
        method: `best` weighs bands by their signal and noise, levels the picture and cleans it;
            `paper` is Algorithm 1; `raw` and `smoothed` are the paper's one-band baselines.
        band_nm: the band for `raw` and `smoothed`. By default it is the paper's, 1302.71 nm.

    Raises:
        InputError: for an unknown method, a band that the cube lacks, or a cube with no measured point.
    """
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}.", f"Choose one of {', '.join(METHODS)}.")
    if band_nm is not None and method in ("best", "paper"):
        raise InputError(f"The method `{method}` chooses its own bands.", "Give a band only with `raw` or `smoothed`.")
    data = usable_part(cube)
    estimate = _estimate(data, cube.step_mm)
    picture = _best(data, estimate, cube.step_mm) if method == "best" else _as_in_paper(data, method, band_nm)
    weights = np.zeros(cube.values.shape[2])
    weights[data.bands] = picture.weights / (np.abs(picture.weights).max() or 1.0)
    nm = data.wavelengths_nm
    return Extraction(
        method=method,
        image=picture.image,
        linear=picture.linear,
        measured=data.measured,
        saturated=data.saturated,
        verdict=judge(estimate, data.saturated.sum() / data.measured.sum(), cube.step_mm),
        mean_difference=algorithm1.mean_difference(picture.image[data.used]),
        selected_bands=tuple(int(data.bands[band]) for band in picture.bands),
        selected_nm=() if nm is None else tuple(float(nm[band]) for band in picture.bands),
        selection_curve=picture.curve,
        band_weights=weights,
        signal_to_noise=estimate.signal_to_noise if estimate else 0.0,
        notes=data.notes + picture.notes,
        wavelengths_nm=cube.wavelengths_nm,
        step_mm=cube.step_mm,
        simulated=cube.simulated,
    )


def _estimate(data: Usable, step_mm: float | None) -> _core.Estimate | None:
    if not data.used.any():
        return None
    with algorithm1.core_errors():
        return _core.estimate_best(data.values, data.used, data.saturated, step_mm, SPOT_FWHM_MM / FWHM_PER_SIGMA)


def _flat(data: Usable) -> _Picture:
    return _Picture(np.zeros(data.used.shape), np.zeros(data.used.shape), np.zeros(len(data.bands)), np.empty(0))


def _best(data: Usable, estimate: _core.Estimate | None, step_mm: float | None) -> _Picture:
    if estimate is None:
        return _flat(data)
    notes = []
    if estimate.hole_pixels:
        notes.append(f"Points in the glare of a hole or edge are left out: {estimate.hole_pixels}.")
    if step_mm is None:
        notes.append("The step is unknown, so the scale of the writing was judged from the picture.")
    image, linear = estimate.image.reshape(data.used.shape), estimate.linear.reshape(data.used.shape)
    return _Picture(image, linear, estimate.band_weights, np.empty(0), notes=tuple(notes))


def _as_in_paper(data: Usable, method: str, band_nm: float | None) -> _Picture:
    if not data.used.any():
        return _flat(data)
    notes: list[str] = []
    if method == "paper":
        selection = algorithm1.select_bands(data.values, data.used, smooth=True)
        bands, curve = selection.bands, selection.curve
    else:
        bands, curve = (_one_band(data, band_nm, notes),), np.empty(0)
    if method != "raw" and len(data.bands) < algorithm1.SMOOTHING_WINDOW:
        notes.append(f"The cube has fewer than {algorithm1.SMOOTHING_WINDOW} bands, so its spectra were not smoothed.")
    weights = np.zeros(len(data.bands))
    weights[list(bands)] = 1.0
    image = algorithm1.normalise(_mean_of_bands(data.values, list(bands), smooth=method != "raw"), data.used)
    return _Picture(image, image, weights, curve, bands, tuple(notes))


def _mean_of_bands(values: NDArray[Any], bands: list[int], *, smooth: bool) -> Floats:
    """A few rows at a time, so that the smoothed cube is never held whole."""
    parts = np.array_split(values, min(len(values), 1 + values.size // 2**19))
    spectra = (algorithm1.smooth_spectra(part) if smooth else part for part in parts)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.concatenate([part[..., bands].mean(axis=2, dtype=np.float64) for part in spectra])


def _one_band(data: Usable, band_nm: float | None, notes: list[str]) -> int:
    nm, wanted = data.wavelengths_nm, PAPER_BAND_NM if band_nm is None else band_nm
    if nm is not None:
        reach = max(np.ptp(nm) / len(nm), 5.0)
        if nm.min() - reach <= wanted <= nm.max() + reach:
            return int(np.abs(nm - wanted).argmin())
    if band_nm is not None:
        if nm is None:
            raise InputError("The cube has no wavelengths.", "Give them, or leave the band out to use the brightest.")
        raise InputError(f"The cube has no band near {band_nm:g} nm.", f"Choose from {nm.min():g} to {nm.max():g} nm.")
    notes.append(f"No band is known to lie near {PAPER_BAND_NM:g} nm, so the brightest was used.")
    return int(data.values.sum(axis=(0, 1), where=data.used[..., None], dtype=np.float64).argmax())
