"""MATLAB's .mat files: versions 4 to 7 through SciPy, and 7.3 as HDF5."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsbox.files import replacing
from hsbox.formats.blocks import IN_MEMORY_BYTES, row_blocks, rows_per_block
from hsbox.formats.variables import MAX_LOADED_BYTES, Arrays, Stored, Variables, check_size, held, reading

_CLASSES = {"float64": "double", "float32": "single", "bool": "logical"}  # the integer types keep their names
_USER_BLOCK_BYTES = 512
_HEADER_7_3 = b"MATLAB 7.3 MAT-file, written by hsbox. HDF5 schema 1.00 .".ljust(116) + bytes(8) + b"\x00\x02IM"


def open_mat(path: Path) -> Variables:
    """The variables in a file. A structure's fields are named `structure/field`."""
    with reading(path):
        with path.open("rb") as file:
            file.seek(_USER_BLOCK_BYTES)
            is_hdf5 = file.read(4) == b"\x89HDF"
        if is_hdf5:
            from hsbox.formats.hdf5 import open_hdf5

            return open_hdf5(path)
        from scipy.io import loadmat, whosmat

        types = {matlab: name for name, matlab in _CLASSES.items()}
        for _, shape, kind in whosmat(path):
            check_size(path, shape, kind if "int" in kind else types.get(kind, "u1"), MAX_LOADED_BYTES)
        return Variables(path, {key: item for name, value in loadmat(path).items() for key, item in _flat(name, value)})


def write_mat(path: Path, values: NDArray[Any], facts: Arrays) -> None:
    """Write version 5, which everything reads, or 7.3 for a cube too large to hold in memory."""
    dtype = np.dtype(np.float32) if values.dtype == np.float16 else values.dtype.newbyteorder("=")
    with replacing(path) as partial:
        if values.nbytes > IN_MEMORY_BYTES:
            _write_7_3(partial, values, dtype, facts)
        else:
            from scipy.io import savemat

            savemat(partial, {"cube": values.astype(dtype, copy=False), **facts}, appendmat=False)


def _flat(name: str, value: object) -> Iterator[tuple[str, Stored]]:
    if not isinstance(value, np.ndarray):
        return
    if value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _flat(f"{name}/{field}", value[field].item())
    else:
        yield name, held(value)


def _write_7_3(path: Path, values: NDArray[Any], dtype: np.dtype[Any], facts: Arrays) -> None:
    import h5py

    def create(name: str, shape: tuple[int, ...], kind: np.dtype[Any], chunks: tuple[int, ...] | None = None) -> Any:
        dataset = file.create_dataset(name, shape[::-1], np.uint8 if kind.kind == "b" else kind, chunks=chunks)
        dataset.attrs["MATLAB_class"] = np.bytes_(_CLASSES.get(kind.name, kind.name))
        return dataset

    with h5py.File(path, "w", userblock_size=_USER_BLOCK_BYTES) as file:
        rows = min(len(values), rows_per_block(values.shape, values.dtype))
        cube = create("cube", values.shape, dtype, (1, values.shape[1], rows))
        for first, block in row_blocks(values):
            cube[..., first : first + len(block)] = np.ascontiguousarray(block.T, cube.dtype)
        for name, fact in facts.items():
            matrix = np.atleast_2d(fact)
            dataset = create(name, matrix.shape, matrix.dtype)
            dataset[...] = matrix.T.astype(dataset.dtype)
    with path.open("r+b") as raw:
        raw.write(_HEADER_7_3)
