"""HDF5 files, which MATLAB's version 7.3 files also are."""

from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.files import replacing
from hsbox.formats.blocks import BLOCK_BYTES, byte_size, gather, row_blocks, rows_per_block
from hsbox.formats.variables import Arrays, Stored, Variables, check_unpacked, held, map_array, reading


def open_hdf5(path: Path) -> Variables:
    """The datasets in a file by their paths, and the attributes of the root and of each cube by their names."""
    stored: dict[str, Stored] = {}
    attributes: dict[str, Stored] = {}

    def visit(name: str, item: Any) -> None:
        if not isinstance(item, h5py.Dataset) or item.shape is None or name.startswith("#"):
            return
        matlab_class = item.attrs.get("MATLAB_class")
        if matlab_class != b"char":
            flipped = matlab_class is not None  # MATLAB stores its axes in reverse
            stored[name] = Stored(item.shape[::-1] if flipped else item.shape, item.dtype, partial(_load, path, name))
        if item.ndim == 3:
            attributes.update(_attributes(item))

    with reading(path):
        path.stat()
        with h5py.File(path, "r") as file:
            attributes.update(_attributes(file))
            file.visititems(visit)
    return Variables(path, {str(name): item for name, item in (attributes | stored).items()})


def write_hdf5(path: Path, values: NDArray[Any], facts: Arrays) -> None:
    """Write the dataset `cube`, unchunked so that it can be mapped, and one dataset for each fact."""
    with replacing(path) as partial_path, h5py.File(partial_path, "w", alignment_interval=64) as file:
        dataset = file.create_dataset("cube", values.shape, values.dtype.newbyteorder("="))
        for dimension, label in zip(dataset.dims, ("rows", "columns", "bands"), strict=True):
            dimension.label = label
        for first, block in row_blocks(values):
            dataset[first : first + len(block)] = block
        file.update(facts)


def _attributes(item: Any) -> dict[str, Stored]:
    arrays = {name: np.asarray(value) for name, value in item.attrs.items()}
    return {name: held(array) for name, array in arrays.items() if array.ndim < 2}


def _load(path: Path, name: str) -> NDArray[Any]:
    with h5py.File(path, "r") as file:
        dataset = file[name]
        if dataset.external or dataset.is_virtual:
            raise InputError(f"{path}: `{name}` points into other files.", "Save it as an ordinary dataset.")
        return _matlab_values(path, dataset) if "MATLAB_class" in dataset.attrs else _values(path, dataset)


def _matlab_values(path: Path, dataset: Any) -> NDArray[Any]:
    """MATLAB stores its axes in reverse. Turning them while unpacking spares a second pass over a large cube."""
    shape = dataset.shape[::-1]
    places = _slabs(shape, dataset.dtype, dataset.chunks[-1]) if dataset.chunks else []
    if not places:
        return _values(path, dataset).T
    check_unpacked(path, shape, dataset.dtype, dataset.id.get_storage_size())
    return gather(shape, dataset.dtype, ((rows, dataset[..., rows].T) for rows in places))


def _values(path: Path, dataset: Any) -> NDArray[Any]:
    shape, dtype = dataset.shape, dataset.dtype
    if byte_size(shape, dtype) <= BLOCK_BYTES:
        return np.asarray(dataset[()])
    if dataset.chunks is None and dataset.id.get_storage_size() and dtype.kind in "buif":
        return map_array(path, dataset.id.get_offset(), shape, dtype)
    check_unpacked(path, shape, dtype, dataset.id.get_storage_size())
    places = _slabs(shape, dtype, (dataset.chunks or (1,))[0]) or dataset.iter_chunks()
    return gather(shape, dtype, ((where, dataset[where]) for where in places))


def _slabs(shape: tuple[int, ...], dtype: np.dtype[Any], chunk_rows: int) -> list[slice]:
    """Blocks of rows that hold whole chunks, so that each is unpacked once. None if a chunk is too deep for that."""
    count = rows_per_block(shape, dtype) // chunk_rows * chunk_rows
    return [slice(first, first + count) for first in range(0, shape[0], count)] if count else []
