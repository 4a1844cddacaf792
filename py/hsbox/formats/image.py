"""A two-dimensional picture from an .npy, a table, a TIFF, or a PNG or other photograph."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.formats.numpy_files import open_npy
from hsbox.formats.table import Table, read_table
from hsbox.formats.variables import VERSION_NAME, Variables, held, reading, shape_text

MAX_PIXELS = 40_000_000
TABLE_ENDINGS = (".csv", ".tsv", ".txt")
PHOTO_ENDINGS = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".pgm", ".webp")
_LUMA = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True, eq=False)
class Picture:
    """Values by (row, column), and what a file written by hsbox says about them."""

    values: NDArray[np.float64]
    step_mm: float | None = None
    simulated: bool = False
    by_hsbox: bool = False
    ink_is_dark: bool = False  # true of other programs' image files; in arrays and tables, ink is 1
    content_found: bool | None = None  # the verdict of the extraction that made it


def read_image(path: Path | str) -> NDArray[np.float64]:
    """Read a picture. Arrays and tables keep their values; in image files, black is 0 and white is 1."""
    return read_picture(path).values


def read_picture(path: Path | str) -> Picture:
    """As `read_image`, with the step and the simulated flag where the file has them."""
    path = Path(path)
    ending = path.suffix.lower()
    if ending in TABLE_ENDINGS:
        return Picture(_grid(read_table(path)))
    if ending == ".npy":
        variables = open_npy(path)
        values = _plane(path, variables["array"]).astype(np.float64)
    elif ending in (".tif", ".tiff"):
        from hsbox.formats.tiff import open_tiff

        variables = open_tiff(path)
        stack = variables["cube"]
        values = _grey(path, np.moveaxis(stack, 0, 2) if variables.scalar("axes") == "brc" else stack)
    elif ending in PHOTO_ENDINGS:
        variables = _open_photo(path)
        values = _grey(path, variables["array"])
    else:
        raise InputError(f"The ending of {path} names no picture format.", "Give an .npy, CSV, PNG, JPEG or TIFF file.")
    ours, simulated = VERSION_NAME in variables, bool(variables.number("simulated"))
    found, ink_is_dark = variables.number("content_found"), ending != ".npy" and not ours
    return Picture(
        values, variables.number("step_mm"), simulated, ours, ink_is_dark, None if found is None else found > 0
    )


def _open_photo(path: Path) -> Variables:
    from PIL import Image, ImageOps

    with reading(path), warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
        with Image.open(path) as file:
            _check_pixels(path, (file.height, file.width))
            image = ImageOps.exif_transpose(file)
        if not image.mode.startswith(("I", "F")):
            see_through = image.has_transparency_data
            image = image.convert("RGBA" if see_through else "L")
        names = (VERSION_NAME, "step_mm", "simulated", "content_found")
        facts = {name: held(float(image.info[name])) for name in names if name in image.info}
        return Variables(path, facts | {"array": held(np.atleast_3d(np.asarray(image)))})


def _check_pixels(path: Path, shape: tuple[int, ...]) -> None:
    if not 0 < shape[0] * shape[1] <= MAX_PIXELS:
        raise InputError(
            f"{path} has {shape_text(shape[:2])} pixels; the limit is {MAX_PIXELS:,}.", "Crop it or scale it down."
        )


def _plane(path: Path, array: NDArray[Any]) -> NDArray[Any]:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim != 2 or array.dtype.kind not in "buif":
        raise InputError(
            f"{path} holds {shape_text(array.shape)} values of type {array.dtype}, not one picture.",
            "Give a 2-D array of numbers. `hsbox extract` makes one from a cube.",
        )
    _check_pixels(path, array.shape)
    return np.asarray(array)


def _grey(path: Path, channels: NDArray[Any]) -> NDArray[np.float64]:
    """Brightness from grey, RGB or RGBA. What is transparent lies on white."""
    _check_pixels(path, channels.shape)
    white = 1.0 if channels.dtype.kind in "bf" else float(min(np.iinfo(channels.dtype).max, 65535))
    if channels.shape[2] not in (3, 4):
        return _plane(path, channels).astype(np.float64) / white
    grey: NDArray[np.float64] = np.einsum("rcb,b->rc", channels[..., :3], _LUMA / white)
    return grey if channels.shape[2] == 3 else 1 - (1 - grey) * (channels[..., 3] / white)


def _grid(table: Table) -> NDArray[np.float64]:
    """A table's values without the row and column numbers that a data frame adds."""
    values = table.values[:, 1:] if table.text_columns == (0,) and table.header else table.values
    if not table.header and len(values) > 1 and _counts(values[0]) and not (values[1:] > 1).any():
        values = values[1:]
    if table.header and _counts(values[:, 0]) and (not table.header[0] or not (values[:, 1:] > 1).any()):
        values = values[:, 1:]
    if table.text_columns and values.shape == table.values.shape:
        raise InputError(
            f"{table.path}, line {table.lines[0]}: a picture cannot hold text such as {table.labels[0][:40]!r}.",
            "Give one number for each pixel.",
        )
    return _plane(table.path, values)


def _counts(values: NDArray[np.float64]) -> bool:
    return len(values) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
