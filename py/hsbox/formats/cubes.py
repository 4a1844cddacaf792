"""Reading and writing cubes. The file's ending picks the format, whose module is loaded only then."""

import contextlib
import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hsbox.errors import InputError
from hsbox.formats.assemble import assemble, facts_of
from hsbox.formats.blocks import DiskArray
from hsbox.formats.cube_options import CubeOptions
from hsbox.formats.envi import create_envi, data_files_of, envi_outputs, header_of, open_envi
from hsbox.formats.numpy_files import create_npy, write_npz
from hsbox.formats.variables import Variables, reading
from hsbox.physics.cube import Cube

# For each ending, the names of its module, reader and writer.
_FORMATS = {
    ".hdr": ("envi", "open_envi", "write_envi"),
    ".img": ("envi", "open_envi", "write_envi"),
    ".npz": ("numpy_files", "read_npz", None),
    ".npy": ("numpy_files", "open_npy", "write_array"),
    ".mat": ("matlab", "open_mat", "write_mat"),
    ".h5": ("hdf5", "open_hdf5", "write_hdf5"),
    ".hdf5": ("hdf5", "open_hdf5", "write_hdf5"),
    ".tif": ("tiff", "open_tiff", "write_tiff"),
    ".tiff": ("tiff", "open_tiff", "write_tiff"),
}
_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05", b"(l", b"]q", b"cn")


def read_cube(path: Path | str, options: CubeOptions | None = None) -> Cube:
    """Read ENVI, .npz, .npy, .mat, HDF5, TIFF or a pickled scan. Large values are memory-mapped and read-only."""
    return assemble(open_variables(Path(path)), options or CubeOptions())


def write_cube(path: Path | str, cube: Cube) -> list[Path]:
    """Write a cube in blocks, with all that `read_cube` needs to give it back. Returns the files made."""
    path = Path(path)
    files = output_files(path)
    module, _, writer = _FORMATS[path.suffix.lower()]
    if writer is None:
        write_npz(path, {"cube": cube.values, **facts_of(cube)})
    else:
        _function(module, writer)(path, cube.values, facts_of(cube))
    return files


@contextlib.contextmanager
def create_cube(
    path: Path,
    shape: tuple[int, int, int],
    wavelengths_nm: NDArray[Any] | None,
    dtype: DTypeLike = np.float32,
    step_mm: float | None = None,
    simulated: bool = False,
    good_bands: NDArray[np.bool_] | None = None,
) -> Iterator[DiskArray]:
    """Make an ENVI or .npy cube on disk, to fill tile by tile: `out[rows, columns] = tile`."""
    create = {".hdr": create_envi, ".img": create_envi, ".npy": create_npy}.get(path.suffix.lower())
    if create is None:
        raise InputError(f"{path} cannot be written tile by tile.", "End the name with .hdr or .npy.")
    empty = Cube(np.broadcast_to(np.zeros((), dtype), shape), wavelengths_nm, step_mm, None, good_bands, simulated)
    with create(path, shape, dtype, facts_of(empty)) as out:
        yield out


def open_variables(path: Path) -> Variables:
    """The named arrays in a file of any format."""
    if path.suffix.lower() in _FORMATS:
        module, reader, _ = _FORMATS[path.suffix.lower()]
        variables: Variables = _function(module, reader)(path)
        return variables
    with reading(path), path.open("rb") as file:
        start = file.read(4)
        if header_of(path) is not None and path.suffix.lower() not in (".pkl", ".pickle"):
            return open_envi(path)
    if start == b"\x89HDF":
        from hsbox.formats.hdf5 import open_hdf5

        return open_hdf5(path)
    if start.startswith(_PICKLE_STARTS) or path.suffix.lower() in (".pkl", ".pickle"):
        from hsbox.formats.pickled import open_pickle

        return open_pickle(path)
    raise InputError(
        f"{path} is not a cube in a known format, and has no ENVI header of its own.",
        f"Give a run folder, a pickled scan, or one of {', '.join(_FORMATS)}. `hsbox spectrum` reads single spectra.",
    )


def input_files(path: Path) -> list[Path]:
    """The files that reading `path` may use."""
    is_envi = _FORMATS.get(path.suffix.lower(), ("envi",))[0] == "envi"
    header = header_of(path) if is_envi else None
    return [path] if header is None else [path, header, *data_files_of(header)]


def output_files(path: Path) -> list[Path]:
    """The files that `write_cube` makes for `path`."""
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"The ending of {path} names no cube format.", f"End it with one of {', '.join(_FORMATS)}.")
    return envi_outputs(path) if _FORMATS[path.suffix.lower()][0] == "envi" else [path]


def _function(module: str, name: str) -> Any:
    return getattr(importlib.import_module(f"hsbox.formats.{module}"), name)
