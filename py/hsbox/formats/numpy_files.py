"""NumPy's .npy and .npz: memory-mapped when read, written in blocks, and never through pickle.

An .npy holds one array. Facts about it follow in the same file as a second one, a record, which `numpy.load` ignores.
"""

import contextlib
import struct
import zipfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike, DTypeLike, NDArray

from hsbox.errors import InputError
from hsbox.files import replacing
from hsbox.formats.blocks import BLOCK_BYTES, DiskArray, byte_size, gather, row_blocks
from hsbox.formats.variables import (
    VERSION,
    VERSION_NAME,
    Stored,
    Variables,
    check_unpacked,
    damaged,
    held,
    map_array,
    reading,
)

_LOCAL_HEADER = struct.Struct("<26xHH")  # a zip member's, ending with the lengths of its name and extra field
_ZIP64_FIELD_BYTES, _PADDING_FIELD_ID, _ALIGNMENT = 20, 0xD935, 64


class _Header(NamedTuple):
    shape: tuple[int, ...]
    fortran: bool
    dtype: np.dtype[Any]
    length: int

    @property
    def stored_shape(self) -> tuple[int, ...]:
        return self.shape[::-1] if self.fortran else self.shape

    def arrange(self, stored: NDArray[Any]) -> NDArray[Any]:
        return stored.reshape(self.stored_shape).T if self.fortran else stored.reshape(self.shape)


def read_npy(path: Path) -> NDArray[Any]:
    """Map the array in an .npy file."""
    return open_npy(Path(path))["array"]


def open_npy(path: Path) -> Variables:
    """The array in an .npy file, named `array`, with any facts that follow it."""
    with reading(path), path.open("rb") as file:
        header = _read_header(file)
        stored = {"array": held(_map(path, 0, header))}
        end = file.seek(header.length + byte_size(header.shape, header.dtype))
        if file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
            file.seek(end)
            facts = _map(path, end, _read_header(file))
            stored = {name: held(np.array(facts[name])) for name in facts.dtype.names or ()} | stored
    return Variables(path, stored)


def read_npz(path: Path) -> Variables:
    """The arrays in an .npz file. Large ones are mapped, after unpacking to a temporary file if compressed."""
    path, stored = Path(path), {}
    with reading(path), zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.filename.endswith(".npy"):
                with archive.open(member) as file:
                    header = _read_header(file)
                load = partial(_load_member, path, member, header)
                stored[member.filename.removesuffix(".npy")] = Stored(header.shape, header.dtype, load)
    return Variables(path, stored)


def write_array(path: Path, array: NDArray[Any], facts: Mapping[str, ArrayLike] | None = None) -> None:
    """Write an .npy file, with `facts` after the array."""
    with replacing(path) as partial_path, partial_path.open("wb") as file:
        _write(file, array)
        _write_facts(file, facts or {})


@contextlib.contextmanager
def create_npy(
    path: Path, shape: tuple[int, ...], dtype: DTypeLike, facts: Mapping[str, ArrayLike]
) -> Iterator[DiskArray]:
    """Make an .npy file to fill in any order. It gets its name when the block ends without an error."""
    with replacing(path) as partial_path, partial_path.open("w+b") as file:
        _write_header(file, shape, np.dtype(dtype))
        offset = file.tell()
        yield DiskArray(file, offset, shape, dtype)
        file.seek(offset + byte_size(shape, dtype))
        _write_facts(file, facts)


def write_npz(path: Path, arrays: Mapping[str, ArrayLike]) -> None:
    """Write an uncompressed .npz whose arrays are aligned, so that they can be mapped."""
    with replacing(path) as partial_path, partial_path.open("wb") as out, zipfile.ZipFile(out, "w") as archive:
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            start = out.tell() + _LOCAL_HEADER.size + len(member.filename.encode()) + _ZIP64_FIELD_BYTES + 4
            padding = -start % _ALIGNMENT
            member.extra = struct.pack("<HH", _PADDING_FIELD_ID, padding) + bytes(padding)
            with archive.open(member, "w", force_zip64=True) as file:
                _write(file, np.asanyarray(array))


def _read_header(file: IO[bytes]) -> _Header:
    start = file.tell()
    read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, fortran, dtype = read(file)
    return _Header(shape, fortran, dtype, file.tell() - start)


def _refuse_objects(path: Path, header: _Header) -> None:
    if header.dtype.hasobject:
        raise InputError(f"{path} holds Python objects, which are unsafe to load.", "Save an array of numbers.")


def _map(path: Path, start: int, header: _Header) -> NDArray[Any]:
    _refuse_objects(path, header)
    return header.arrange(map_array(path, start + header.length, header.stored_shape, header.dtype))


def _load_member(path: Path, member: zipfile.ZipInfo, header: _Header) -> NDArray[Any]:
    _refuse_objects(path, header)
    size = byte_size(header.shape, header.dtype)
    if member.file_size < header.length + size:
        raise damaged(path, f"{member.filename} is shorter than its header says")
    if member.compress_type == zipfile.ZIP_STORED and size > BLOCK_BYTES:
        with path.open("rb") as file:
            file.seek(member.header_offset)
            lengths = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
        return _map(path, member.header_offset + _LOCAL_HEADER.size + sum(lengths), header)
    check_unpacked(path, header.shape, header.dtype, min(member.compress_size, path.stat().st_size))
    with zipfile.ZipFile(path) as archive, archive.open(member) as stream:
        stream.read(header.length)
        pieces = (
            (np.s_[first : first + BLOCK_BYTES], np.frombuffer(stream.read(min(BLOCK_BYTES, size - first)), np.uint8))
            for first in range(0, size, BLOCK_BYTES)
        )
        return header.arrange(gather((size,), np.uint8, pieces).view(header.dtype))


def _write_header(file: IO[bytes], shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    header = {"descr": npy.dtype_to_descr(dtype), "fortran_order": False, "shape": tuple(map(int, shape))}
    npy.write_array_header_1_0(file, header)


def _write(file: IO[bytes], array: NDArray[Any]) -> None:
    if array.nbytes <= BLOCK_BYTES:
        npy.write_array(file, np.array(array, array.dtype.newbyteorder("="), order="C"), allow_pickle=False)
        return
    _write_header(file, array.shape, array.dtype.newbyteorder("="))
    for _, block in row_blocks(array):
        file.write(block.data.cast("B"))


def _write_facts(file: IO[bytes], facts: Mapping[str, ArrayLike]) -> None:
    if facts:
        arrays = {name: np.asarray(value) for name, value in {**facts, VERSION_NAME: VERSION}.items()}
        record = np.zeros((), [(name, array.dtype, array.shape) for name, array in arrays.items()])
        for name, array in arrays.items():
            record[name] = array
        npy.write_array(file, record, allow_pickle=False)
