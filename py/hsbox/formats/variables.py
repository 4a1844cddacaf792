"""The named arrays in a file, which every binary format reads into and writes from, and the limits on their size."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from hsbox.errors import HsboxError, InputError, require_known_version
from hsbox.formats.blocks import IN_MEMORY_BYTES, byte_size

VERSION_NAME, VERSION = "hsbox_format", 1
MAX_MAPPED_BYTES = 32 * 2**30
MAX_UNPACKED_BYTES = 4 * 2**30  # compressed, and unpacked to a temporary file
MAX_LOADED_BYTES = 2**30  # formats that can only be read whole
_BEST_COMPRESSION = 1100  # deflate cannot beat 1032 to 1

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Stored:
    """An array that is known by its shape and type, and read only on request."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    load: Callable[[], NDArray[Any]]


def held(value: ArrayLike) -> Stored:
    """Wrap an array that is already at hand."""
    array = np.asanyarray(value)
    return Stored(array.shape, array.dtype, lambda: array)


class Variables(Arrays):
    """A file's arrays by name, each read when asked for. A file from a newer hsbox is refused."""

    def __init__(self, path: Path, stored: Mapping[str, Stored]) -> None:
        self.path = path
        self.stored = dict(stored)
        require_known_version(path, self.number(VERSION_NAME) or VERSION, VERSION)

    def __getitem__(self, name: str) -> NDArray[Any]:
        stored = self.stored[name]
        check_size(self.path, stored.shape, stored.dtype, MAX_MAPPED_BYTES)
        with reading(self.path):
            return stored.load()

    def __contains__(self, name: object) -> bool:
        return name in self.stored

    def __iter__(self) -> Iterator[str]:
        return iter(self.stored)

    def __len__(self) -> int:
        return len(self.stored)

    def scalar(self, name: str) -> Any:
        """The single number or text under `name`, or None if there is no such name."""
        if name not in self:
            return None
        if any(length != 1 for length in self.stored[name].shape):
            raise InputError(f"{self.path}: `{name}` is not a single value.", "Save it as one value.")
        value = self[name].item()
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    def number(self, name: str) -> float | None:
        value = self.scalar(name)
        if value is not None and not isinstance(value, int | float):
            raise InputError(f"{self.path}: `{name}` is {value!r}, not a number.", "Save it as a number.")
        return None if value is None else float(value)


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a parser raises at a damaged file into a message that names the file."""
    try:
        yield
    except HsboxError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "Check the path and its permissions.") from error
    except Exception as error:  # the libraries raise a dozen kinds, none of them documented
        raise damaged(path, str(error).rstrip(".")[:200] or type(error).__name__) from error


def damaged(path: Path, why: str) -> InputError:
    return InputError(
        f"{path} is damaged, cut short or not what its name says: {why}.", "Copy or export it again from its source."
    )


def check_size(path: Path, shape: tuple[int, ...], dtype: DTypeLike, limit: int) -> None:
    if byte_size(shape, dtype) > limit or min(shape, default=0) < 0:
        raise InputError(
            f"{path} claims an array of {shape_text(shape)}, past the limit of {limit / 2**30:g} GiB for its format.",
            "Check the file, or split it into parts.",
        )


def check_unpacked(path: Path, shape: tuple[int, ...], dtype: DTypeLike, packed_bytes: int) -> None:
    """Refuse a compressed array that is past the limit, or larger than its bytes could hold."""
    check_size(path, shape, dtype, MAX_UNPACKED_BYTES)
    if byte_size(shape, dtype) > max(IN_MEMORY_BYTES, packed_bytes * _BEST_COMPRESSION):
        raise damaged(path, f"{packed_bytes:,} bytes cannot hold an array of {shape_text(shape)}")


def map_array(path: Path, offset: int, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Map a C-ordered array in a file, read-only."""
    check_size(path, shape, dtype, MAX_MAPPED_BYTES)
    needed, size = offset + byte_size(shape, dtype), path.stat().st_size
    if size < needed:
        raise damaged(path, f"it has {size:,} bytes, and an array of {shape_text(shape)} needs {needed:,}")
    if needed == offset:
        return np.zeros(shape, dtype)
    return np.memmap(path, np.dtype(dtype), "r", offset, shape or (1,)).reshape(shape)


def shape_text(shape: tuple[int, ...]) -> str:
    return " x ".join(map(str, shape)) or "one value"


def to_edges(mask: NDArray[np.bool_]) -> list[int]:
    """The flat indices at which `mask` changes, starting from false: a short form for a text header."""
    return [int(index) for index in np.flatnonzero(np.diff(mask.ravel(), prepend=False))]


def from_edges(edges: ArrayLike, shape: tuple[int, ...]) -> Stored:
    """The mask that `to_edges` describes."""

    def load() -> NDArray[np.bool_]:
        changes = np.zeros(shape, bool).ravel()
        changes[np.asarray(edges, np.int64)] = True
        return np.logical_xor.accumulate(changes).reshape(shape)

    return Stored(shape, np.dtype(bool), load)
