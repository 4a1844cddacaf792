"""TIFF stacks. Ours have one page for each band, and their facts as JSON in the description."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.files import replacing
from hsbox.formats.blocks import DiskArray, gather, row_blocks
from hsbox.formats.variables import (
    MAX_LOADED_BYTES,
    VERSION_NAME,
    Arrays,
    Stored,
    Variables,
    check_size,
    check_unpacked,
    damaged,
    from_edges,
    held,
    map_array,
    reading,
    to_edges,
)

_CLASSIC_TIFF_BYTES = 2**32 - 2**26
_FACTS = (VERSION_NAME, "wavelengths_nm", "step_mm", "good_bands", "simulated")


class _Complaints(logging.Handler):
    """tifffile logs a broken chain of pages and carries on with those it has, which would lose bands."""

    def __init__(self, path: Path) -> None:
        super().__init__(logging.WARNING)
        self._path = path

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR or "page offset" in record.getMessage():
            raise damaged(self._path, "some of its pages or tags are missing")


def open_tiff(path: Path) -> Variables:
    """The first image or stack in a file, named `cube`, with a picture's own axes as rows and columns."""
    log, complaints = logging.getLogger("tifffile"), _Complaints(path)
    log.addHandler(complaints)
    try:
        with reading(path), tifffile.TiffFile(path) as file:
            return Variables(path, _contents(path, file))
    finally:
        log.removeHandler(complaints)


def write_tiff(path: Path, values: NDArray[Any], facts: Arrays) -> None:
    """Write a stack of greyscale pages."""
    rows, columns, bands = values.shape
    dtype = np.dtype(np.uint8) if values.dtype.kind == "b" else values.dtype.newbyteorder("=")
    notes = {name: to_edges(fact) if name == "saturated" else fact.tolist() for name, fact in facts.items()}
    with replacing(path) as partial:
        place = tifffile.imwrite(
            partial,
            shape=(bands, rows, columns),
            dtype=dtype,
            photometric="minisblack",
            bigtiff=values.nbytes > _CLASSIC_TIFF_BYTES,
            metadata={"axes": "CYX", **notes},
            returnoffset=True,
        )
        assert place is not None
        with partial.open("r+b") as file:
            out = DiskArray(file, place[0], (bands, rows, columns), dtype)
            for first, block in row_blocks(values):
                out[:, first : first + len(block)] = block.transpose(2, 0, 1)


def _contents(path: Path, file: tifffile.TiffFile) -> dict[str, Stored]:
    series = file.series[0]
    notes = file.shaped_metadata[0] if file.shaped_metadata else {}
    values, axes = _values(path, file, series), series.axes
    if len(file.series) > 1 and values.ndim == 2 and all(other.shape == series.shape for other in file.series):
        shape = (len(file.series), *series.shape)  # pages that were appended one by one
        check_unpacked(path, shape, series.dtype, file.filehandle.size)
        values, axes = gather(shape, series.dtype, enumerate(page.asarray() for page in file.series)), "IYX"
    kept = [index for index, axis in enumerate(axes) if axis in "YX" or values.shape[index] > 1]
    values, axes = values.reshape([values.shape[index] for index in kept]), "".join(axes[index] for index in kept)
    stored = {name: held(notes[name]) for name in _FACTS if name in notes}
    if values.ndim == 2:
        values, axes = values[..., None], "YXS"
    if values.ndim != 3:
        raise InputError(f"{path} has {values.ndim} axes ({axes}).", "Save one stack with a page for each band.")
    if "Q" not in axes:  # tifffile's mark for an array saved without saying which axis is which
        stored["axes"] = held("".join({"Y": "r", "X": "c"}.get(axis, "b") for axis in axes))
    if "saturated" in notes:
        stored["saturated"] = from_edges(notes["saturated"], (values.shape[axes.index("Y")], series.shape[-1]))
    return stored | {"cube": held(values)}


def _values(path: Path, file: tifffile.TiffFile, series: Any) -> NDArray[Any]:
    if series.dataoffset is not None:
        return map_array(path, series.dataoffset, series.shape, series.dtype.newbyteorder(file.byteorder))
    check_unpacked(path, series.shape, series.dtype, file.filehandle.size)
    check_size(path, series.keyframe.shape, series.dtype, MAX_LOADED_BYTES)
    pages = gather((len(series), *series.keyframe.shape), series.dtype, enumerate(_pages(path, series)))
    return pages.reshape(series.shape)


def _pages(path: Path, series: Any) -> Iterator[NDArray[Any]]:
    decodable = series.keyframe.compression in tifffile.TIFF.DECOMPRESSORS
    for page in series:
        if decodable:
            yield page.asarray()
        else:  # Pillow knows LZW and JPEG, for which tifffile needs a large extra package
            from PIL import Image

            with Image.open(path) as image:
                image.seek(page.index)
                yield np.asarray(image)
