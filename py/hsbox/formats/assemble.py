"""From a file's named arrays to a cube, settling which array, which axes, which wavelengths and which quantity."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.formats.blocks import gather, row_blocks
from hsbox.formats.cube_options import CubeOptions
from hsbox.formats.variables import VERSION, VERSION_NAME, Arrays, Variables, damaged, shape_text
from hsbox.formats.wavelengths import WAVELENGTH_NAMES, given_range, given_wavelengths, to_nm, unit_in
from hsbox.physics.cube import Cube

MAX_BANDS = 20_000
_OUR_BAND_COUNTS = (228, 31)  # the spectrometer's and the mask camera's


def assemble(variables: Variables, options: CubeOptions) -> Cube:
    """Build the cube, or raise an error that names the option which settles what the file leaves open."""
    path = variables.path
    name = _choose(variables, options.variable)
    shape = variables.stored[name].shape
    ends = given_range(options.wavelengths or "")
    wavelengths, unit = (None, None) if ends else _wavelengths(variables, options)
    axes = (options.axes or _axes(variables, name, wavelengths)).lower()
    bands = shape[axes.index("b")]
    if bands > MAX_BANDS:
        raise InputError(f"{path} has {bands:,} bands, past the limit of {MAX_BANDS:,}.", "Check --axes.")
    if ends:
        wavelengths = np.linspace(*ends, bands)
    if wavelengths is not None:
        if len(wavelengths) != bands:
            raise InputError(
                f"{path} has {bands} bands, but there are {len(wavelengths)} wavelengths.",
                "Check --axes and --wavelengths.",
            )
        wavelengths = to_nm(path, wavelengths, options.wavelength_unit or unit)
    values = variables[name].transpose([axes.index(axis) for axis in "rcb"])
    stated = "absorbance" if "absorb" in name.lower() else variables.scalar("quantity")
    if (options.values or stated) == "absorbance":
        values = transmission(values)
    step_mm = variables.number("step_mm") if options.step_mm is None else options.step_mm
    masks = _mask(variables, "saturated", values.shape[:2]), _mask(variables, "good_bands", values.shape[2:])
    try:
        return Cube(values, wavelengths, step_mm, *masks, simulated=bool(variables.number("simulated")))
    except InputError as error:
        raise InputError(f"{path}: {error.cause}", error.remedy) from None


def facts_of(cube: Cube) -> Arrays:
    """Everything about a cube but its values, under the names that `assemble` reads."""
    facts = {
        VERSION_NAME: VERSION,
        "wavelengths_nm": cube.wavelengths_nm,
        "step_mm": cube.step_mm,
        "saturated": cube.saturated,
        "good_bands": cube.good_bands,
        "simulated": cube.simulated,
    }
    return {name: np.asarray(fact) for name, fact in facts.items() if fact is not None}


def _choose(variables: Variables, wanted: str | None) -> str:
    stored = variables.stored
    cubes = [name for name, item in stored.items() if len(item.shape) == 3 and item.dtype.kind in "buif"]
    if wanted is not None:
        cubes = [name for name in cubes if name == wanted.strip("/").replace(".", "/") or name == wanted]
    if "cube" in cubes or len(cubes) == 1:
        return "cube" if "cube" in cubes else cubes[0]
    listing = ", ".join(f"{name!r} ({shape_text(stored[name].shape)})" for name in (cubes or list(stored))[:12])
    if cubes:
        raise InputError(f"{variables.path} holds several cubes: {listing}.", "Choose one with --variable.")
    raise InputError(
        f"{variables.path} holds no 3-D array of real numbers{f' named {wanted!r}' if wanted else ''}. "
        f"It has: {listing or 'nothing'}.",
        "Give a cube of rows, columns and bands.",
    )


def _wavelengths(variables: Variables, options: CubeOptions) -> tuple[NDArray[np.float64] | None, str | None]:
    if options.wavelengths:
        return given_wavelengths(options.wavelengths)
    by_last_part = {name.rpartition("/")[2].lower(): name for name in variables}
    for key in (*WAVELENGTH_NAMES, "wavelengths_um", "wavenumbers", "bands"):
        if key in by_last_part:
            item = variables.stored[by_last_part[key]]
            count = math.prod(item.shape)
            if item.dtype.kind not in "uif" or count > MAX_BANDS or (key == "bands" and count == 1):
                continue
            stated = str(variables.scalar("wavelength_unit") or variables.scalar("wavelength_units") or key)
            values = np.array(variables[by_last_part[key]], np.float64).ravel()
            only_counts = values[0] in (0, 1) and (np.diff(values) == 1).all() and unit_in(stated) is None
            return (None, None) if only_counts else (values, unit_in(stated))
    return None, None


def _axes(variables: Variables, name: str, wavelengths: NDArray[np.float64] | None) -> str:
    shape = variables.stored[name].shape
    stated = str(variables.scalar("axes")).lower() if "axes" in variables else ""
    if sorted(stated) == ["b", "c", "r"]:
        return stated
    if VERSION_NAME in variables or (name == "cube" and (wavelengths is None or len(wavelengths) == shape[2])):
        return "rcb"
    counts = _OUR_BAND_COUNTS if wavelengths is None else (len(wavelengths),)
    fitting = [axes for axes, length in zip(("brc", "rbc", "rcb"), shape, strict=True) if length in counts]
    if fitting == ["rcb"] or (len(fitting) == 1 and wavelengths is not None):
        return fitting[0]
    if wavelengths is not None and not fitting:
        return "rcb"  # the mismatch gets its own message
    raise InputError(
        f"{variables.path} holds an array of {shape_text(shape)} and does not say which axis is the bands.",
        "Give --axes rcb for rows, columns, bands, or --axes brc for bands first.",
    )


def _mask(variables: Variables, name: str, shape: tuple[int, ...]) -> NDArray[np.bool_] | None:
    if name not in variables:
        return None
    found = variables.stored[name].shape
    if [length for length in found if length != 1] != [length for length in shape if length != 1]:
        raise damaged(variables.path, f"`{name}` is {shape_text(found)} where the cube needs {shape_text(shape)}")
    return np.array(variables[name], bool).reshape(shape)


def transmission(absorbance: NDArray[Any]) -> NDArray[Any]:
    """The share of light that passes, 10^-A."""
    dtype = np.result_type(absorbance.dtype, np.float32)
    tiles = (
        (np.s_[first : first + len(block)], 10 ** -np.maximum(block.astype(dtype), -30))
        for first, block in row_blocks(absorbance)
    )
    return gather(absorbance.shape, dtype, tiles)
