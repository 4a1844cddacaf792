"""Layered materials and inks, from Jiang et al. 2022 (ACM TOG), section 6 and Appendix Table 1."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hsbox.errors import InputError

MAX_ABSORBANCE = 5.0  # the most that the paper's scanner can measure
SPECTRA_NOTE = (
    "The paper gives one slope per material. Intercepts are set so that absorbance is 5 at the penetrable "
    "thickness, and the spectra are assumed."
)

_OPAQUE_ABSORBANCE = 12.0
# Our fit to a NIRscan spectrum of paper: (absorbance per sheet, centre nm, sigma nm) of cellulose's bands.
_PAPER_BANDS = ((0.019, 1240, 40), (0.013, 1352, 21), (0.097, 1455, 44), (0.110, 1559, 75))
_PAPER_SCATTER_PER_NM = -1e-4  # per sheet: the slope of one sheet of memo paper on a bench spectrometer
_WINDOW_NM = 300  # assumed: a plastic absorbs 0.5 more this far from its characteristic wavelength
_PAPER_UNEVENNESS = 0.03  # assumed: how much a sheet's weight varies from spot to spot
_PLASTIC_UNEVENNESS = 0.005

_T = TypeVar("_T")


@dataclass(frozen=True)
class Material:
    """One row of the table. The figures are None where the paper detected no signal."""

    name: str
    description: str
    layer_mm: float
    penetrable_layers: int | None = None
    penetrable_mm: float | None = None
    absorbance_per_mm: float | None = None
    error_per_mm: float | None = None
    characteristic_nm: float | None = None

    @property
    def opaque(self) -> bool:
        return self.absorbance_per_mm is None

    @property
    def intercept(self) -> float:
        """Absorbance at the characteristic wavelength, extrapolated to no thickness."""
        if self.absorbance_per_mm is None or self.penetrable_mm is None:
            return _OPAQUE_ABSORBANCE
        return MAX_ABSORBANCE - self.absorbance_per_mm * self.penetrable_mm

    def absorbance(self, nm: ArrayLike, layers: float) -> NDArray[np.float64]:
        """The absorbance of a stack: the table's line at the characteristic wavelength, assumed elsewhere."""
        wavelengths = np.asarray(nm, np.float64)
        if layers <= 0:
            return np.zeros_like(wavelengths)
        if self.absorbance_per_mm is None or self.characteristic_nm is None:
            return np.full_like(wavelengths, _OPAQUE_ABSORBANCE)
        line = self.intercept + self.absorbance_per_mm * self.layer_mm * layers
        if self._is_paper:
            return line + layers * (_paper_shape(wavelengths) - _paper_shape(np.asarray(self.characteristic_nm)))
        return line + 0.5 * ((wavelengths - self.characteristic_nm) / _WINDOW_NM) ** 2

    def texture(self, layers: float) -> float:
        """The relative standard deviation of the light through a blank stack. Layers vary independently."""
        unevenness = _PAPER_UNEVENNESS if self._is_paper else _PLASTIC_UNEVENNESS
        return float(np.log(10) * (self.absorbance_per_mm or 0) * self.layer_mm * unevenness * layers**0.5)

    @property
    def _is_paper(self) -> bool:
        return self.name.startswith("paper")


MATERIALS = {
    row.name: row
    for row in (
        Material("paper", "Copy paper 80 gsm (white)", 0.10, 15, 1.50, 1.86, 0.07, 1310.71),
        Material("paper-red", "Copy paper 80 gsm (red)", 0.10, 16, 1.60, 1.67, 0.06, 1310.71),
        Material("paper-black", "Copy paper 80 gsm (black)", 0.08, 11, 0.88, 3.18, 0.05, 1285.50),
        Material("perspex-white", "Perspex (white)", 2.95, 2, 5.90, 0.36, 0.01, 1475.48),
        Material("perspex-red", "Perspex (red)", 2.88, 3, 8.64, 0.20, 0.00, 1054.62),
        Material("perspex-black", "Perspex (black)", 2.92),
        Material("pla-white", "Polylactide (white)", 1.00, 6, 6.00, 0.55, 0.08, 1418.06),
        Material("pla-red", "Polylactide (red)", 1.00, 8, 8.00, 0.46, 0.07, 1359.33),
        Material("pla-black", "Polylactide (black)", 1.00, 2, 2.00, 2.14, 0.18, 1062.06),
        Material("vinyl-white", "Vinyl tape (white)", 0.18, 26, 4.68, 0.63, 0.06, 1475.48),
        Material("vinyl-red", "Vinyl tape (red)", 0.18, 26, 4.86, 0.62, 0.05, 1502.11),
        Material("vinyl-black", "Vinyl tape (black)", 0.18, 2, 0.36, 9.82, 0.01, 1534.72),
        Material("mdf", "Medium-density fibreboard", 2.94),
        Material("pvc", "Polyvinyl chloride (white)", 0.76, 4, 3.04, 0.81, 0.03, 1488.30),
        Material("copper", "Copper sheet", 0.10),
    )
}

# The share of light that one layer of ink passes. Toner is measured (section 4.1). The others are assumed from
# section 6.1: pigment and marker read as well as toner, rollerball and pencil a little worse, ballpoint not at all.
_TONER = 12.01 / 57.68
INKS = {"toner": _TONER, "pigment": _TONER, "marker": _TONER, "rollerball": 0.3, "pencil": 0.3, "ballpoint": 1.0}


def material(name: str) -> Material:
    """The built-in material with this name, in any letter case."""
    return _look_up("material", MATERIALS, name)


def ink_transmittance(name: str) -> float:
    """The share of light that one layer of this ink passes, taken to be the same at every wavelength."""
    return _look_up("ink", INKS, name)


def ink_passes(coverages: Iterable[ArrayLike], ink: str = "toner") -> NDArray[np.float32]:
    """The share of light that gets through the ink of several pages: it multiplies."""
    absorbed = np.float32(1 - ink_transmittance(ink))
    passed = np.ones((), np.float32)
    for coverage in coverages:
        passed = passed * (1 - absorbed * np.asarray(coverage, np.float32))
    return passed


def _paper_shape(nm: NDArray[np.float64]) -> NDArray[np.float64]:
    bands = sum(height * np.exp(-0.5 * ((nm - centre) / sigma) ** 2) for height, centre, sigma in _PAPER_BANDS)
    return np.asarray(bands + _PAPER_SCATTER_PER_NM * nm)


def _look_up(kind: str, table: Mapping[str, _T], name: str) -> _T:
    key = "-".join(name.lower().replace("_", " ").split())
    if key not in table:
        raise InputError(f"There is no {kind} called {name!r}.", f"Choose one of: {', '.join(table)}.")
    return table[key]
