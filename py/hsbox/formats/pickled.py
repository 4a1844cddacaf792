"""The near-infrared paper's own scans: pickled rows of points, each a dict of lists.

A pickle can name any function to call. Here the names of NumPy's builders lead to small stand-ins that only
reshape bytes, and every other name is refused. A few bytes of pickle can still ask for any amount of memory or time,
so it is parsed in a child process that has a limit on both.
"""

import io
import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.formats.limited import call_limited
from hsbox.formats.variables import MAX_LOADED_BYTES, Variables, check_size, damaged, held, reading

MAX_PICKLE_BYTES = 256 * 2**20
_LEAST_MEMORY_BYTES, _MEMORY_PER_BYTE = 128 * 2**20, 40  # a number of 3 bytes becomes an object of 40
_LEAST_SECONDS, _BYTES_PER_SECOND = 10, 2**20


class _Dtype:
    def __init__(self, code: str, *_: object) -> None:
        self.value = np.dtype(str(code))
        if self.value.kind not in "buifOSU":
            raise pickle.UnpicklingError(f"it holds an array of type {code}")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.value = self.value.newbyteorder(state[1])


class _Array:
    def __init__(self, *_: object) -> None:
        self.value: NDArray[Any] = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, fortran, data = state[-4:]
        if isinstance(data, list):  # objects are listed in C order, whatever the array's
            self.value = np.fromiter(data, object, len(data)).reshape(shape)
        else:
            self.value = _from_buffer(data, dtype, shape, "F" if fortran else "C")


def _from_buffer(data: bytes | str, dtype: _Dtype, shape: tuple[int, ...], order: Any = "C", *_: object) -> Any:
    return np.frombuffer(_to_bytes(data), dtype.value).reshape(shape, order=order)


def _to_bytes(data: bytes | str, *_: object) -> bytes:
    return data.encode("latin-1") if isinstance(data, str) else data


_STAND_INS: dict[tuple[str, str], object] = {
    ("numpy", "ndarray"): _Array,
    ("numpy", "dtype"): _Dtype,
    ("numpy.core.multiarray", "_reconstruct"): _Array,
    ("numpy.core.multiarray", "scalar"): lambda dtype, data: _from_buffer(data, dtype, ()).item(),
    ("numpy.core.numeric", "_frombuffer"): _from_buffer,
    ("_codecs", "encode"): _to_bytes,
    ("collections", "OrderedDict"): OrderedDict,
}


class _PlainData(pickle.Unpickler):
    def __init__(self, path: Path) -> None:
        super().__init__(io.BytesIO(path.read_bytes()), encoding="latin-1")
        self._path = path

    def find_class(self, module: str, name: str) -> Any:
        stand_in: Any = _STAND_INS.get((module.replace("numpy._core", "numpy.core"), name))
        if stand_in is None:
            raise InputError(
                f"{self._path} is a pickle that asks to run {f'{module}.{name}'[:80]!r}, so it was refused.",
                "Only plain data and NumPy arrays are read. If you trust the file, load it yourself and save an .npz.",
            )
        return lambda *arguments: stand_in(*arguments)  # a fresh function, since a pickle can also set attributes


def open_pickle(path: Path) -> Variables:
    """Read a pickled scan, or a pickled array or dict of arrays."""
    with reading(path):
        size = path.stat().st_size
        if size > MAX_PICKLE_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_PICKLE_BYTES >> 20} MiB for a pickle.", "Use .npz.")
        most_bytes = min(_LEAST_MEMORY_BYTES + _MEMORY_PER_BYTE * size, MAX_LOADED_BYTES)
        try:
            arrays = call_limited(lambda: _arrays(path), most_bytes, _LEAST_SECONDS + size // _BYTES_PER_SECOND)
        except MemoryError as error:
            raise InputError(
                f"{path} needs more memory or time than is allowed for a pickle of {size:,} bytes.",
                "It may be damaged. If you trust the file, load it yourself and save an .npz.",
            ) from error
        return Variables(path, {name: held(value) for name, value in arrays.items()})


def _arrays(path: Path) -> dict[str, Any]:
    content = _unwrap(_PlainData(path).load())
    if isinstance(content, np.ndarray) and content.dtype.kind != "O":
        return {"array": content}
    if not isinstance(content, dict):
        return _scan(path, content)
    values = {str(name): _unwrap(value) for name, value in content.items()}
    arrays = {name: np.asarray(value) for name, value in values.items() if isinstance(value, np.ndarray | int | float)}
    return {name: array for name, array in arrays.items() if array.dtype.kind != "O"}


def _unwrap(value: Any) -> Any:
    return value.value if isinstance(value, _Array) else value


def _numbers(value: Any, count: int | None = None) -> NDArray[np.float64]:
    return np.fromiter(_unwrap(value)[:count], np.float64)


def _scan(path: Path, content: Any) -> dict[str, Any]:
    rows = [_unwrap(row) for row in content] if isinstance(content, list | tuple | np.ndarray) else []
    first = rows[0][0] if rows and isinstance(rows[0], list | tuple | np.ndarray) and len(rows[0]) else None
    if not isinstance(first, dict) or not {"wavelength", "intensity"} <= first.keys():
        raise InputError(
            f"{path} is a pickle, but not a scan.",
            "Expected a list of rows, each a list of dicts with `wavelength` and `intensity`.",
        )
    wavelengths = _numbers(first["wavelength"], int(first.get("valid_length", 0)) or None)
    shape = (len(rows), len(rows[0]), len(wavelengths))
    check_size(path, shape, np.float64, MAX_LOADED_BYTES)
    values, gains = np.full(shape, np.nan), np.full(shape[:2], np.nan)
    for row, points in enumerate(rows):
        if len(points) != shape[1]:
            raise damaged(path, f"row {row + 1} has {len(points)} points and the first has {shape[1]}")
        for column, point in enumerate(points):
            if point:
                spectrum = _numbers(point["intensity"], shape[2])
                if len(spectrum) != shape[2]:
                    raise damaged(path, f"row {row + 1}, point {column + 1} has {len(spectrum)} of {shape[2]} bands")
                values[row, column], gains[row, column] = spectrum, point.get("pga", 0)
    if np.nanmin(gains) > 0:  # automatic gain changes from point to point, and would draw a picture of its own
        values *= (np.nanmax(gains) / gains)[..., None]
    return {"cube": values, "wavelengths_nm": wavelengths, "axes": "rcb", "quantity": "intensity"}
