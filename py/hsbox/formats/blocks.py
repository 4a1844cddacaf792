"""Working through arrays that are larger than memory, a block at a time."""

import math
import mmap
import os
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

BLOCK_BYTES = 16 * 2**20
IN_MEMORY_BYTES = 64 * 2**20  # a larger array that must be unpacked or changed goes to a temporary file


class DiskArray:
    """Part of an open file, filled like an array: `out[rows, columns] = tile`."""

    def __init__(self, file: IO[bytes], offset: int, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        file.flush()
        if hasattr(os, "posix_fallocate"):  # a full disk is then an error now, not a bus fault later
            os.posix_fallocate(file.fileno(), offset, byte_size(shape, dtype))
        self.array: NDArray[Any] = np.memmap(file, np.dtype(dtype), "r+", offset, shape)
        self._resident = 0

    def __setitem__(self, where: Any, tile: ArrayLike) -> None:
        self.array[where] = tile
        self._resident += np.size(tile) * self.array.itemsize
        if self._resident >= BLOCK_BYTES // 2:
            release(self.array)
            self._resident = 0


def byte_size(shape: Iterable[int], dtype: DTypeLike) -> int:
    return math.prod(map(int, shape)) * np.dtype(dtype).itemsize


def rows_per_block(shape: tuple[int, ...], dtype: DTypeLike) -> int:
    return max(1, BLOCK_BYTES // max(1, byte_size(shape[1:], dtype)))


def release(array: NDArray[Any]) -> None:
    """Hand a memory-mapped array's pages back to the system. They are read again when next used."""
    mapping = _mapping(array)
    if mapping is not None and hasattr(mapping, "madvise"):
        mapping.madvise(mmap.MADV_DONTNEED)


def row_blocks(array: NDArray[Any]) -> Iterator[tuple[int, NDArray[Any]]]:
    """Yield each block's first row and its values, contiguous and in native byte order."""
    if _is_large_and_column_major(array):
        strips = row_blocks(array.swapaxes(0, 1))
        tiles = ((np.s_[:, first : first + len(strip)], strip.swapaxes(0, 1)) for first, strip in strips)
        array = gather(array.shape, array.dtype, tiles)
    count = rows_per_block(array.shape, array.dtype)
    for first in range(0, len(array), count):
        yield first, np.ascontiguousarray(array[first : first + count], array.dtype.newbyteorder("="))
        release(array)


def gather(shape: tuple[int, ...], dtype: DTypeLike, tiles: Iterable[tuple[Any, ArrayLike]]) -> NDArray[Any]:
    """Build an array from (index, tile) pairs: in memory if it is small, else in a file that has no name."""
    out: NDArray[Any] | DiskArray
    if byte_size(shape, dtype) <= IN_MEMORY_BYTES:
        out = np.zeros(shape, dtype)
    else:
        # /tmp is often held in memory.
        folder = "/var/tmp" if "TMPDIR" not in os.environ and os.access("/var/tmp", os.W_OK) else None
        with tempfile.TemporaryFile(dir=folder) as file:
            out = DiskArray(file, 0, shape, dtype)
    for where, tile in tiles:
        out[where] = tile
    return out.array if isinstance(out, DiskArray) else out


def _mapping(array: NDArray[Any]) -> mmap.mmap | None:
    """The shared mapping behind `array`. A private one holds the only copy of its changes, so it does not count."""
    owner: Any = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    shared = isinstance(owner, np.memmap) and owner.mode != "c"
    return owner.base if shared and isinstance(owner.base, mmap.mmap) else None


def _is_large_and_column_major(array: NDArray[Any]) -> bool:
    """Whether every block of rows would touch the whole file, as in MATLAB's order."""
    if array.ndim < 2 or array.nbytes <= IN_MEMORY_BYTES or _mapping(array) is None:
        return False
    return abs(array.strides[0]) < abs(array.strides[1])
