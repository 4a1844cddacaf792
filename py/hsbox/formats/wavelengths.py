"""Wavelengths in whatever unit or form a file or a user gives them."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.formats.numbers import parse_number
from hsbox.formats.table import Table, read_table

WAVELENGTH_NAMES = ("wavelengths_nm", "wavelength_nm", "wavelengths", "wavelength", "wave", "wl", "wvl", "lambda", "nm")
_UNITS = {"nm": r"nm|nanomet\w*", "um": r"[uµμ]m|micromet\w*|microns?", "cm-1": r"cm\^?-1|1/cm|wavenumbers?"}
_EVIDENTLY_NM = (100, 3500)  # micrometres lie below this range, and infrared wavenumbers run past it


def unit_in(text: str) -> str | None:
    """The unit that a label such as "Wavelength (µm)" names."""
    found = (unit for unit, words in _UNITS.items() if re.search(rf"(?<![a-z])({words})(?![a-z])", text.lower()))
    return next(found, None)


def to_nm(source: object, values: NDArray[np.float64], unit: str | None) -> NDArray[np.float64]:
    """Convert to nanometres. With no unit, only numbers that can be nothing else are accepted."""
    if not (np.isfinite(values) & (values > 0)).all():
        raise InputError(f"{source}: some wavelengths are missing, zero or negative.", "Give one for each band.")
    if unit is None and not _EVIDENTLY_NM[0] <= values.min() <= values.max() <= _EVIDENTLY_NM[1]:
        raise InputError(
            f"{source}: the wavelengths run from {values.min():g} to {values.max():g} in no stated unit.",
            "State it in the file, or for a cube give --wavelength-unit nm, um or cm-1.",
        )
    return 1e7 / values if unit == "cm-1" else values * (1000 if unit == "um" else 1)


def wavelength_column(table: Table) -> tuple[NDArray[np.float64], str | None]:
    """A table's wavelengths and their unit: the column so named, or else the first, or the only row."""
    column = table.find(*WAVELENGTH_NAMES, "wavelength_um", "wavenumber")
    if column is None and len(table.values) == 1 and not table.header:
        return table.values[0], None
    return table.values[:, column or 0], unit_in(table.header[column or 0]) if table.header else None


def given_wavelengths(text: str) -> tuple[NDArray[np.float64], str | None]:
    """The numbers in a list such as "450,550,650", or in the table that `text` names, and their unit if stated."""
    numbers = [parse_number(item, ".") for item in re.split(r"[,;\s]+", text.strip())]
    if None not in numbers:
        return np.array(numbers, np.float64), None
    return wavelength_column(read_table(Path(text)))


def given_range(text: str) -> tuple[float, float] | None:
    """The two ends of a range such as "900:1700"."""
    match = re.fullmatch(r"\s*(\d+\.?\d*)\s*[:-]\s*(\d+\.?\d*)\s*", text)
    return (float(match[1]), float(match[2])) if match else None
