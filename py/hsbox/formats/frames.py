"""Linear frames on disk: .npy, 16-bit PNG or TIFF, and DNG."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.formats.numpy_files import read_npy
from hsbox.formats.variables import reading
from hsbox.physics.frame import CameraMode, Frame

FRAME_ENDINGS = (".npy", ".png", ".tif", ".tiff", ".dng")
RUN_FRAME = "frame.npy"
MAX_FRAME_PIXELS = 20_000_000

# The largest count of a 10, 12, 14 or 16-bit sensor, kept in the low bits or in the high bits.
_CLIPPING_COUNTS = (1023, 4095, 16383, 65472, 65520, 65532, 65535)
_USE_RAW = "Give the sensor's linear, single-channel frame: a DNG, a 16-bit PNG or TIFF, or a 2-D .npy array."


def read_frame(path: Path) -> Frame:
    """Read a frame by its file ending, or a run folder's frame. In an array, NaN marks a saturated pixel."""
    if path.is_dir() and not (path / RUN_FRAME).is_file():
        raise InputError(f"{path} is a folder with no {RUN_FRAME}.", "Give a frame's file, or a run of `hsbox snap`.")
    path = path / RUN_FRAME if path.is_dir() else path
    ending = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"There is no file {path}.", "Check the path.")
    if ending not in FRAME_ENDINGS:
        raise InputError(f"{path} is not a kind of file that holds a linear frame.", _USE_RAW)
    with reading(path):
        if ending == ".npy":
            return array_frame(read_npy(path), str(path))
        return _read_png(path) if ending == ".png" else _read_tiff(path)


def array_frame(array: NDArray[Any], name: str = "The frame") -> Frame:
    """A frame from values that are dark-subtracted and in the calibration's units."""
    _check_shape(name, array.shape)
    if array.dtype.kind not in "uif":
        raise InputError(f"{name} holds {array.dtype}, not real numbers.", _USE_RAW)
    with np.errstate(over="ignore"):  # what float32 cannot hold counts as saturated
        values = np.array(array, np.float32)
    saturated = ~np.isfinite(values)
    values[saturated] = 0
    return Frame(values, saturated, CameraMode(array.shape[1], array.shape[0]), "array")


def _check_shape(name: object, shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or min(shape) < 2:
        raise InputError(f"{name} has shape {shape}, but a frame has one value a pixel, in rows and columns.", _USE_RAW)
    if shape[0] * shape[1] > MAX_FRAME_PIXELS:
        raise InputError(f"{name} is over the limit of {MAX_FRAME_PIXELS:,} pixels.", "Use a smaller camera mode.")


def _read_png(path: Path) -> Frame:
    from PIL.PngImagePlugin import PngImageFile

    with PngImageFile(path) as image:
        channels = len(image.getbands())
        _check_shape(path, (image.height, image.width) + ((channels,) if channels > 1 else ()))
        return _picture_frame(path, np.asarray(image))


def _read_tiff(path: Path) -> Frame:
    import tifffile

    from hsbox.formats import dng

    with tifffile.TiffFile(path) as file:
        if (page := dng.find_raw_page(file)) is not None:
            _check_shape(path, page.shape)
            return dng.read_raw_page(path, file, page)
        if path.suffix.lower() == ".dng":
            raise InputError(f"{path} holds no raw image with one value a pixel.", _USE_RAW)
        _check_shape(path, file.series[0].shape)
        if file.pages.first.compression == tifffile.COMPRESSION.LZW:
            from PIL import Image  # tifffile has no LZW decoder of its own

            with Image.open(path) as image:
                values = np.asarray(image)
        else:
            values = file.asarray()
    return array_frame(values, str(path)) if values.dtype.kind == "f" else _picture_frame(path, values)


def _picture_frame(path: Path, counts: NDArray[Any]) -> Frame:
    if counts.dtype.itemsize < 2:
        raise InputError(f"{path} has 8 bits or fewer, so it is a display picture and not linear.", _USE_RAW)
    top = int(counts.max())
    saturated = counts == top if top in _CLIPPING_COUNTS else np.zeros(counts.shape, np.bool_)
    values = counts.astype(np.float32) / np.float32(65536)
    return Frame(values, saturated, CameraMode(counts.shape[1], counts.shape[0]), "picture")
