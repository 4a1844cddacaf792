"""What training reads: hyperspectral scenes, and tables of measured reflectances, inks and sensors."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.formats.cubes import read_cube
from hsbox.formats.table import read_table
from hsbox.mask.tables import read_inks, read_sensor
from hsbox.physics.mask import WAVELENGTHS_NM, Floats

CHECKPOINT_ENDING = ".checkpoint.npz"
MAX_SCENE_PIXELS = 32_000_000  # in all; training holds about 350 bytes for each
_CUBE_ENDINGS = (".npz", ".npy", ".hdr", ".mat", ".h5", ".tif", ".tiff")
_EDGE_NM = 20  # a spectrum may stop this far short of the range; its last value is held
_PRINTER_INKS = ("cyan", "magenta", "yellow")


@dataclass
class Library:
    """Measured curves on the 31 bands. Any list may be empty: made-up curves then stand in."""

    reflectances: list[Floats] = field(default_factory=list)  # each (count, bands)
    ink_sets: list[Floats] = field(default_factory=list)  # absorbances of one drop, each (inks, bands)
    sensors: list[Floats] = field(default_factory=list)  # red, green and blue


def load_library(folder: Path) -> Library:
    """Read the files named reflectance*.csv, ink*.csv and camera*.csv."""

    def named(start: str) -> list[Path]:
        return [path for path in _files(folder, (".csv",)) if path.name.lower().startswith(start)]

    library = Library(
        [_reflectances(path) for path in named("reflectance")],
        [_inks(path) for path in named("ink")],
        [curves for curves in map(read_sensor, named("camera")) if len(curves) == 3],
    )
    if not (library.reflectances or library.ink_sets or library.sensors):
        raise InputError(f"{folder} has no spectra.", "Name them reflectance*.csv, ink*.csv or camera*.csv.")
    return library


def load_scenes(folder: Path) -> dict[str, Floats]:
    """Every cube in a folder, by file name without its ending: on the 31 bands, with a peak of 1."""
    scenes, pixels = {}, 0
    for path in _files(folder, _CUBE_ENDINGS):
        if path.name.endswith(CHECKPOINT_ENDING):
            continue
        cube = read_cube(path)
        pixels += cube.values.shape[0] * cube.values.shape[1]
        if pixels > MAX_SCENE_PIXELS:
            raise InputError(f"The scenes in {folder} pass {MAX_SCENE_PIXELS:,} pixels.", "Use fewer, or shrink them.")
        values = np.nan_to_num(cube.values.astype(np.float32), copy=False, posinf=0, neginf=0)
        if cube.wavelengths_nm is not None:
            values = values @ _resampling(path, cube.wavelengths_nm)
        elif values.shape[2] != len(WAVELENGTHS_NM):
            raise InputError(f"{path} has no wavelengths, and not 31 bands.", "Add them with `hsbox convert`.")
        if not values.max() > 0:
            raise InputError(f"{path} is black all over.", "Take it out of the folder.")
        scenes[path.stem] = values.clip(0) / values.max()
    if not scenes:
        raise InputError(f"{folder} has no cubes.", f"Give a folder of files ending in {', '.join(_CUBE_ENDINGS)}.")
    return scenes


def _files(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix.lower() in endings and path.name[0] != ".")


def _resampling(path: Path, wavelengths_nm: NDArray[np.float64]) -> Floats:
    """The matrix that interpolates from these wavelengths to the 31 bands."""
    order = wavelengths_nm.argsort()
    low, high = wavelengths_nm[order[[0, -1]]]
    if low > WAVELENGTHS_NM[0] + _EDGE_NM or high < WAVELENGTHS_NM[-1] - _EDGE_NM:
        raise InputError(f"{path} runs from {low:g} to {high:g} nm.", "Give spectra that cover 400 to 700 nm.")
    rows = [np.interp(WAVELENGTHS_NM, wavelengths_nm[order], row[order]) for row in np.eye(len(order))]
    return np.array(rows, np.float32)


def _reflectances(path: Path) -> Floats:
    table = read_table(path)
    wavelengths = table.header_numbers()
    known = np.isfinite(wavelengths) & ~np.isnan(table.values[:, : len(wavelengths)]).all(0)
    spectra = table.values[:, known] if known.any() else np.empty((0, 0))
    spectra = spectra[np.isfinite(spectra).all(1)]
    if not spectra.size:
        raise InputError(f"{path} holds no whole spectrum.", "Give one a row, under the header name,400,410,...")
    resampled: Floats = spectra.clip(0).astype(np.float32) @ _resampling(path, wavelengths[known])
    return resampled


def _inks(path: Path) -> Floats:
    """A printer's three primaries if the table names them, else all its inks that have some colour."""
    inks = read_inks(path)
    if set(_PRINTER_INKS) <= {name.casefold() for name in inks.names}:
        return inks.only(_PRINTER_INKS).absorbance
    # Swatches measured with no bare paper beside them include the paper's own grey.
    absorbance = inks.absorbance - 0.7 * inks.absorbance.min(1, keepdims=True)
    coloured: Floats = absorbance[np.ptp(absorbance, axis=1) > 0.2]
    return coloured
