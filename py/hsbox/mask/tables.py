"""The user's tables: ink spectra, sensor curves, the monochromator's power and LED datasheets."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.formats.table import Table, read_table
from hsbox.formats.wavelengths import WAVELENGTH_NAMES
from hsbox.physics.light import Light
from hsbox.physics.mask import WAVELENGTHS_NM, Floats

MAX_INKS = 500
LED_COUNTS = range(8, 41)
MAX_LED_GAP_NM = 70.0
_EDGE_NM = 20.0  # a table may stop this far short of 400 or 700 nm; its end value is then held
_FAINTEST = 1e-3
_WHITE_NAMES = ("paper", "film", "blank", "white")

InkValues = Literal["absorbance", "transmittance", "reflectance"]
_INK_WORDS: dict[str, InkValues] = {"absorb": "absorbance", "transmi": "transmittance", "reflect": "reflectance"}


@dataclass(frozen=True, eq=False)
class Inks:
    """Absorbance of one pass of each ink, (inks, bands). `left_out` names fluorescent ones, which fit no such model."""

    names: tuple[str, ...]
    absorbance: Floats
    left_out: tuple[str, ...] = ()

    def only(self, names: tuple[str, ...]) -> "Inks":
        """The inks with these names, in any letter case, with or without a unit in brackets."""
        bare = [_bare(name) for name in self.names]
        known = {name: index for index, name in enumerate(bare) if bare.count(name) == 1}
        known |= {name.casefold(): index for index, name in reversed(list(enumerate(self.names)))}
        if missing := [name for name in names if name.casefold() not in known]:
            raise InputError(f"There is no ink named {missing[0]!r}.", f"Choose from: {', '.join(self.names[:20])}.")
        return self.at([known[name.casefold()] for name in names])

    def at(self, indices: list[int]) -> "Inks":
        return Inks(tuple(self.names[index] for index in indices), self.absorbance[indices])


def read_inks(path: Path, values: InkValues | None = None) -> Inks:
    """Ink spectra, as fractions or percent. A curve named paper, film, blank or white is the bare support."""
    table = read_table(path)
    names, curves = _curves(table)
    values = values or _stated_quantity(table)
    is_support = np.array([_bare(name) in _WHITE_NAMES for name in names])
    if not 0 < np.count_nonzero(~is_support) <= MAX_INKS:
        raise InputError(f"{path} has {np.count_nonzero(~is_support)} inks.", f"Give 1 to {MAX_INKS}.")
    glowing = np.zeros(len(names), np.bool_)
    if values != "absorbance":
        curves = curves / 100 if curves.max() > 3 else curves
        glowing = curves.max(axis=1) > 1.05
        # Reflected light has crossed the ink twice.
        curves = -np.log10(np.maximum(curves, _FAINTEST)) / (2 if values == "reflectance" else 1)
    absorbance = np.maximum(curves - (curves[is_support].mean(axis=0) if is_support.any() else 0), 0)
    kept, labels = ~is_support & ~glowing, np.array(names)
    if not kept.any():
        raise InputError(f"Every ink in {path} is above 100 %.", "Check --ink-values.")
    return Inks(
        tuple(labels[kept].tolist()), absorbance[kept].astype(np.float32), tuple(labels[glowing & ~is_support].tolist())
    )


def read_sensor(path: Path) -> Floats:
    """Relative sensitivity: columns r, g and b, or a single curve for a mono sensor."""
    names, curves = _curves(read_table(path))
    keys = [_bare(name) for name in names]
    found = [
        [index for index, key in enumerate(keys) if key in (colour, colour[0])] for colour in ("red", "green", "blue")
    ]
    if all(found):
        curves = curves[[indices[0] for indices in found]]
    elif len(curves) != 1:
        raise InputError(f"{path} has {len(curves)} curves, but no r, g and b.", "Name those, or give one mono curve.")
    if curves.max(axis=1).min() <= 0:
        raise InputError(f"A curve in {path} is zero everywhere.", "Give the sensor's relative sensitivity.")
    return np.array(np.maximum(curves, 0) / curves.max(), np.float32)


def read_power(path: Path) -> Floats:
    """The monochromator's output in each band."""
    table = read_table(path)
    names, curves = _curves(table)
    powers = [index for index, name in enumerate(names) if "power" in name.casefold()] if len(names) > 1 else [0]
    if len(powers) != 1 or curves[powers[0]].min() <= 0:
        raise InputError(
            f"{path} does not give one power above zero for each wavelength.",
            "Use the columns wavelength_nm and power.",
        )
    power: Floats = curves[powers[0]].astype(np.float32)
    return power


def read_leds(path: Path) -> tuple[Light, ...]:
    """Each LED's peak and full width at half maximum, sorted by peak."""
    table = read_table(path)
    peaks = table.column("peak_nm", "peak", "peak wavelength", *WAVELENGTH_NAMES)
    widths = table.column("fwhm_nm", "fwhm", "width_nm", "width", "half width", "bandwidth")
    for line, peak, width in zip(table.lines, peaks, widths, strict=True):
        if not (380 <= peak <= 720 and 5 <= width <= 120):
            raise InputError(
                f"{path}, line {line}: a peak of {peak:g} nm and a width of {width:g} nm will not do.",
                "Give peaks from 380 to 720 nm and widths from 5 to 120 nm.",
            )
    if len(peaks) not in LED_COUNTS or len(set(peaks)) < len(peaks):
        raise InputError(
            f"{path} has {len(peaks)} LEDs with {len(set(peaks))} different peaks.",
            f"Give {LED_COUNTS[0]} to {LED_COUNTS[-1]}, each with its own peak; twelve is a good number.",
        )
    edges = np.sort([400 - MAX_LED_GAP_NM / 2, *peaks, 700 + MAX_LED_GAP_NM / 4])
    if np.diff(edges).max() > MAX_LED_GAP_NM:
        gap = np.diff(edges).argmax()
        raise InputError(
            f"{path} has no LED from {max(edges[gap], 400):g} to {min(edges[gap + 1], 700):g} nm.",
            "Add one in that range.",
        )
    return tuple(Light("led", float(peak), float(width)) for peak, width in sorted(zip(peaks, widths, strict=True)))


def _bare(name: str) -> str:
    """A curve's name in lower case, without a unit in brackets."""
    return re.split(r"[(\[]", name)[0].strip().casefold()


def _stated_quantity(table: Table) -> InkValues:
    inside = " ".join([*table.header, *(cell for row in table.preamble for cell in row)])
    for text in (inside, table.path.name):
        stated = [quantity for word, quantity in _INK_WORDS.items() if word in text.casefold()]
        if len(stated) == 1:
            return stated[0]
    if table.find("paper") is not None:
        return "reflectance"
    raise InputError(
        f"Neither the name nor the header of {table.path} says what its numbers are.",
        "Add --ink-values transmittance (on film), reflectance (on paper) or absorbance.",
    )


def _curves(table: Table) -> tuple[list[str], NDArray[np.float64]]:
    """Named curves on the camera's bands, from a table with one a column or, under `name,400,410,...`, one a row."""
    across = table.header_numbers()
    if table.labels and np.count_nonzero(across >= 300) > 5:
        known = ~np.isnan(across)
        wavelengths, names, curves = across[known], list(table.labels), table.values[:, known]
    else:
        numeric = np.flatnonzero(~np.isnan(table.values).all(axis=0)).tolist()
        first = table.find(*WAVELENGTH_NAMES)
        first = numeric[0] if first is None and numeric else first
        others = [column for column in numeric if column != first]
        if not others:
            raise InputError(f"{table.path} holds no curve.", "Give wavelengths in nm, then one column for each curve.")
        names = [table.header[column] if table.header else f"column {column + 1}" for column in others]
        wavelengths, curves = table.values[:, first], table.values[:, others].T
    return names, np.array(
        [_on_bands(table.path, name, wavelengths, curve) for name, curve in zip(names, curves, strict=True)]
    )


def _on_bands(path: Path, name: str, wavelengths: NDArray[Any], curve: NDArray[Any]) -> NDArray[np.float64]:
    known = ~np.isnan(wavelengths) & ~np.isnan(curve)
    wavelengths, groups = np.unique(wavelengths[known], return_inverse=True)
    if (
        not known.any()
        or wavelengths[0] > WAVELENGTHS_NM[0] + _EDGE_NM
        or wavelengths[-1] < WAVELENGTHS_NM[-1] - _EDGE_NM
    ):
        span = f"runs from {wavelengths[0]:g} to {wavelengths[-1]:g}" if known.any() else "is empty"
        raise InputError(f"{path}: {name!r} {span}.", "Give wavelengths in nm that cover 400 to 700.")
    means = np.bincount(groups, curve[known]) / np.bincount(groups)
    return np.array(np.interp(WAVELENGTHS_NM, wavelengths, means))
