"""One spectrum from a NIRscan .dat file, or from the CSV of any of the programs that drive the device."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.formats.nirscan.dat import decode_dat, looks_like_dat
from hsbox.formats.nirscan.reference import absorbance
from hsbox.formats.nirscan.tpl import BlobError
from hsbox.formats.table import Table, read_table
from hsbox.formats.variables import reading
from hsbox.formats.wavelengths import WAVELENGTH_NAMES, to_nm, wavelength_column

SPECTRUM_ENDINGS = (".dat", ".csv", ".tsv", ".txt")
_MAX_DAT_BYTES = 2**20
_INTENSITY = ("sample signal", "intensity", "sample", "counts")
_REFERENCE = ("reference signal", "reference")
_ABSORBANCE = ("absorbance", "abs", "a")
_RATIO = ("reflectance", "transmittance", "transmission", "%t", "%r")

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Each array has one value for each wavelength, NaN where the file has none or absorbance is undefined."""

    wavelengths_nm: Floats
    intensity: Floats
    reference: Floats
    absorbance: Floats


def read_spectrum(path: Path | str) -> Spectrum:
    """Read a .dat file or a table. A table's own absorbance is kept; if it has none, it is worked out."""
    path = Path(path)
    with reading(path), path.open("rb") as file:
        data = file.read(_MAX_DAT_BYTES)
    if looks_like_dat(data) or path.suffix.lower() == ".dat":
        return _from_dat(path, data)
    table = read_table(path)
    return _from_named(table) if table.header else _from_unnamed(table)


def _from_dat(path: Path, data: bytes) -> Spectrum:
    try:
        dat = decode_dat(data)
    except BlobError as error:
        raise InputError(f"{path} is not a whole NIRscan scan. {error.cause}", "Save or copy it again.") from error
    reference = np.full(len(dat.intensity), np.nan) if dat.reference is None else dat.reference
    return Spectrum(dat.wavelengths_nm, dat.intensity.astype(np.float64), reference, dat.absorbance)


def _from_named(table: Table) -> Spectrum:
    table.column("wavelength", *WAVELENGTH_NAMES)
    intensity, reference, stated = (_optional(table, names) for names in (_INTENSITY, _REFERENCE, _ABSORBANCE))
    if table.find(*_INTENSITY, *_REFERENCE, *_ABSORBANCE, *_RATIO) is None:
        raise InputError(
            f"{table.path} has no column of intensity, absorbance or reflectance: {', '.join(table.header[:12])}.",
            "Rename the column that holds the spectrum.",
        )
    if table.find(*_ABSORBANCE) is not None:
        # TI's software writes 0 or "inf" where the logarithm is undefined.
        derived = np.where((intensity <= 0) | (reference <= 0), np.nan, stated)
    elif (ratio := table.find(*_RATIO)) is not None:
        derived = absorbance(table.values[:, ratio], 100 if "%" in table.header[ratio] else 1)
    else:
        derived = absorbance(intensity, reference)
    _check_complete(table)
    return Spectrum(_wavelengths(table), intensity, reference, derived)


def _from_unnamed(table: Table) -> Spectrum:
    """The two programs that write no header are told apart by what their columns must satisfy."""
    if table.values.shape[1] == 3 and len(table.values) > 1:
        _, second, third = table.values.T
        nothing = np.full(len(second), np.nan)
        if np.mean(np.abs(absorbance(third, 1) - second) < 0.01) > 0.9:  # KST's app: absorbance, reflectance
            return Spectrum(_wavelengths(table), nothing, nothing, second)
        if (table.values[:, 1:] % 1 == 0).all():  # UbiNIRS: counts of the sample and of the reference
            return Spectrum(_wavelengths(table), second, third, absorbance(second, third))
    raise InputError(
        f"{table.path} has no header row, and its columns match no NIRscan program's.",
        "Add a header such as: wavelength,intensity,reference",
    )


def _optional(table: Table, names: tuple[str, ...]) -> Floats:
    column = table.find(*names)
    if column is not None and column in table.text_columns:
        return table.column(*names)
    return np.full(len(table.values), np.nan) if column is None else table.values[:, column]


def _wavelengths(table: Table) -> Floats:
    values, unit = wavelength_column(table)
    if np.isnan(values).any():
        line = table.lines[int(np.isnan(values).argmax())]
        raise InputError(f"{table.path}, line {line}: the wavelength is missing.", "Complete or delete that line.")
    return to_nm(table.path, values, unit)


def _check_complete(table: Table) -> None:
    """TI's and InnoSpectra's software state the number of points, which shows when a file was cut short."""
    names = ("digital resolution:", "number of measurement points:")
    stated = [row[1] for row in table.preamble if len(row) > 1 and row[0].lower() in names]
    # The device may make a few points fewer than were asked for.
    if len(stated) == 1 and stated[0].isdecimal() and len(table.values) < 0.9 * int(stated[0]):
        raise InputError(
            f"{table.path} is cut short: it has {len(table.values)} of its {stated[0]} points.", "Export it again."
        )
