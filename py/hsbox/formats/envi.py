"""ENVI cubes: a text header beside a file of raw values."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hsbox.errors import InputError
from hsbox.files import replacing
from hsbox.formats.blocks import DiskArray, byte_size, gather, row_blocks
from hsbox.formats.envi_header import EnviHeader, header_text
from hsbox.formats.variables import (
    MAX_MAPPED_BYTES,
    VERSION,
    VERSION_NAME,
    Arrays,
    Stored,
    Variables,
    check_size,
    from_edges,
    held,
    map_array,
    shape_text,
    to_edges,
)

_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_WIDER = {"b1": "u1", "i1": "i2", "f2": "f4"}  # for the types that ENVI lacks
_AXES = {"bsq": "brc", "bil": "rbc", "bip": "rcb"}
_DATA_ENDINGS = (".img", "", ".raw", ".dat", ".bin", ".bsq", ".bil", ".bip", ".cube", ".envi", ".hyspex", ".sli")


def header_of(path: Path) -> Path | None:
    """The header that is, or belongs to, `path`."""
    if path.suffix.lower() == ".hdr":
        return path
    header = next(iter(_siblings(path, [f"{path.name}.hdr", f"{path.stem}.hdr"])), None)
    if header is None or path.suffix.lower() == ".img" or set(data_files_of(header)) <= {path}:
        return header
    # The header has another data file, and `path` may only share its name, as after `convert scan scan.hdr`.
    is_its_own = path.suffix.lower() in _DATA_ENDINGS and "hsbox format" not in EnviHeader(header)
    return header if is_its_own else None


def data_files_of(header: Path) -> list[Path]:
    """The files that could hold a header's values, the likeliest first."""
    return _siblings(header, [header.stem + ending for ending in _DATA_ENDINGS])


def open_envi(path: Path) -> Variables:
    """Open a cube by its header or its data file. The values are mapped, and kept as stored."""
    header = EnviHeader(header_of(path) or path.with_suffix(".hdr"))
    if "spectral library" in header.text("file type").lower():
        raise InputError(f"{path} is a spectral library, a list of spectra and not an image.", "Give an image cube.")
    rows, columns, bands = shape = tuple(header.integer(name, least=1) for name in ("lines", "samples", "bands"))
    dtype = _dtype(header)
    check_size(header.path, shape, dtype, MAX_MAPPED_BYTES)
    stored = _facts(header, rows, columns, bands)
    axes, offset = _axes(header, shape), header.integer("header offset", 0)
    data = path if path != header.path else _find_data(header, offset + byte_size(shape, dtype))
    values = map_array(data, offset, tuple(shape["rcb".index(axis)] for axis in axes), dtype)
    if data.stat().st_size - offset - values.nbytes >= values.nbytes // max(shape):
        raise InputError(
            f"{data} has {data.stat().st_size:,} bytes, too many for the {shape_text(shape)} values in {header.path}.",
            "Check lines, samples, bands, data type and header offset in the header.",
        )
    values = values.transpose([axes.index(axis) for axis in "rcb"])
    stored["cube"] = Stored(values.shape, dtype, lambda: _without_ignored(values, header))
    return Variables(header.path, stored)


def write_envi(path: Path, values: NDArray[Any], facts: Arrays) -> None:
    """Write NAME.hdr and NAME.img, interleaved by pixel."""
    dtype = _storable(values.dtype)
    with _writing(path, values.shape, dtype, facts) as file:
        for _, block in row_blocks(values):
            file.write(block.astype(dtype, copy=False).data.cast("B"))


@contextlib.contextmanager
def create_envi(path: Path, shape: tuple[int, ...], dtype: DTypeLike, facts: Arrays) -> Iterator[DiskArray]:
    """Make an ENVI cube to fill in any order. It gets its name when the block ends without an error."""
    stored_type = _storable(np.dtype(dtype))
    with _writing(path, shape, stored_type, facts) as file:
        yield DiskArray(file, 0, shape, stored_type)


def _siblings(path: Path, names: list[str]) -> list[Path]:
    """The files beside `path` with these names, in any letter case."""
    wanted = [name.lower() for name in names]
    beside = path.parent.iterdir() if path.parent.is_dir() else ()
    found = [file for file in beside if file.name.lower() in wanted and file.is_file()]
    return sorted(found, key=lambda file: (file.name not in names, wanted.index(file.name.lower())))


def _find_data(header: EnviHeader, size: int) -> Path:
    candidates = data_files_of(header.path)
    if not candidates:
        raise InputError(
            f"{header.path} has no data file beside it, such as {header.path.stem}.img or .raw.",
            "Copy the data file too, or give its path instead of the header's.",
        )
    fitting = [file for file in candidates if file.stat().st_size == size]
    if len(fitting) > 1 and "hsbox format" not in header:
        raise InputError(
            f"{header.path} could describe {fitting[0].name} or {fitting[1].name}.", "Give the data file's path."
        )
    return (fitting or candidates)[0]


def _dtype(header: EnviHeader) -> np.dtype[Any]:
    code, order = header.integer("data type"), header.integer("byte order", 0)
    if code not in _TYPES:
        raise header.wrong("data type", f"a type of real number: {', '.join(map(str, _TYPES))}")
    if order > 1:
        raise header.wrong("byte order", "0 or 1")
    return np.dtype("<>"[order] + _TYPES[code])


def _axes(header: EnviHeader, shape: tuple[int, ...]) -> str:
    if "interleave" not in header:
        if shape[2] == 1:
            return "rcb"
        raise InputError(f"{header.path} has no `interleave` line.", "Add one that says bsq, bil or bip.")
    if header.text("interleave").lower() not in _AXES:
        raise header.wrong("interleave", "bsq, bil or bip")
    return _AXES[header.text("interleave").lower()]


def _facts(header: EnviHeader, rows: int, columns: int, bands: int) -> dict[str, Stored]:
    facts = {"axes": held("rcb")}
    titles = header.text("z plot titles").lower()
    if header.text("wavelength"):
        facts["wavelengths"] = held(header.numbers("wavelength", bands))
    elif len(named := _wavelengths_in(header.text("band names"))) == bands:
        facts["wavelengths"] = held(named)
    if unit := header.text("wavelength units") or ("wavenumber" if "wavenumber" in titles else ""):
        facts["wavelength_unit"] = held(unit)
    if "absorbance" in titles:
        facts["quantity"] = held("absorbance")
    if "bbl" in header:
        facts["good_bands"] = held(header.numbers("bbl", bands) != 0)
    if "hsbox saturated" in header:
        facts["saturated"] = from_edges(header.numbers("hsbox saturated"), (rows, columns))
    for name, field in ((VERSION_NAME, "format"), ("step_mm", "step mm"), ("simulated", "simulated")):
        if f"hsbox {field}" in header:
            facts[name] = held(header.numbers(f"hsbox {field}", 1))
    return facts


def _wavelengths_in(band_names: str) -> list[float]:
    """Names such as "422.16 (423.84)" or "550 nm" give wavelengths; "1" and "Band 1" only count."""
    found = re.findall(r"(?:^|,)\s*(\d+\.\d+|\d+(?= ?n[am]))", band_names, re.IGNORECASE)
    return [float(number) for number in found if float(number) >= 100]


def _without_ignored(values: NDArray[Any], header: EnviHeader) -> NDArray[Any]:
    """Turn the header's marker for "no data" into NaN."""
    if "data ignore value" not in header:
        return values
    ignored = header.numbers("data ignore value", 1)
    if values.dtype.kind == "f":
        ignored = ignored.astype(values.dtype)
    if not any((block == ignored).any() for _, block in row_blocks(values)):
        return values
    blocks = row_blocks(values)
    tiles = ((np.s_[row : row + len(block)], np.where(block == ignored, np.nan, block)) for row, block in blocks)
    return gather(values.shape, np.result_type(values.dtype, np.float32), tiles)


def _storable(dtype: np.dtype[Any]) -> np.dtype[Any]:
    code = _WIDER.get(dtype.str[1:], dtype.str[1:])
    return np.dtype("<" + (code if code in _TYPES.values() else "f8"))


@contextlib.contextmanager
def _writing(path: Path, shape: tuple[int, ...], dtype: np.dtype[Any], facts: Arrays) -> Iterator[IO[bytes]]:
    fields: dict[str, object] = {
        "description": ["SIMULATED cube from hsbox's virtual rig" if facts["simulated"] else "Cube written by hsbox"],
        "samples": shape[1],
        "lines": shape[0],
        "bands": shape[2],
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": next(number for number, code in _TYPES.items() if code == dtype.str[1:]),
        "interleave": "bip",
        "byte order": 0,
        "hsbox format": VERSION,
        "hsbox simulated": int(facts["simulated"]),
    }
    if "step_mm" in facts:
        fields["hsbox step mm"] = float(facts["step_mm"])
    if "wavelengths_nm" in facts:
        fields |= {"wavelength units": "Nanometers", "wavelength": facts["wavelengths_nm"].tolist()}
    if "good_bands" in facts:
        fields["bbl"] = facts["good_bands"].astype(int).tolist()
    if "saturated" in facts:
        fields["hsbox saturated"] = to_edges(facts["saturated"])
    header_path, data_path = envi_outputs(path)
    with replacing(header_path) as header, replacing(data_path) as data, data.open("w+b") as file:
        header.write_text(header_text(fields), encoding="utf-8")
        yield file


def envi_outputs(path: Path) -> list[Path]:
    """The header and data file that writing to `path` makes."""
    if path.suffix.lower() == ".hdr":
        return [path, path.with_suffix(".img")]
    return [path.with_suffix(".hdr"), path]
