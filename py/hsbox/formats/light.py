"""What extraction needs of a file: that it holds light, whether as a cube or as a camera's single frame."""

from pathlib import Path

import numpy as np

from hsbox.errors import InputError
from hsbox.formats.assemble import transmission
from hsbox.formats.cube_options import CubeOptions
from hsbox.formats.cubes import open_variables
from hsbox.formats.image import PHOTO_ENDINGS, TABLE_ENDINGS, read_picture
from hsbox.formats.variables import VERSION_NAME
from hsbox.physics.cube import Cube

_SAMPLED_SIDE = 24
_ABSORBANCE_OF_A_STACK = (1.05, 8.0)


def read_frame_as_cube(path: Path, options: CubeOptions) -> Cube | None:
    """A file that holds one picture, as a cube of one band. None for a folder or a cube."""
    ending = path.suffix.lower()
    if path.is_dir() or ending not in (".npy", ".tif", ".tiff", *PHOTO_ENDINGS, *TABLE_ENDINGS):
        return None
    if ending not in PHOTO_ENDINGS + TABLE_ENDINGS:
        variables = open_variables(path)
        shape = variables.stored["array" if ending == ".npy" else "cube"].shape
        if not (len(shape) == 2 if ending == ".npy" else shape[2] == 1 and VERSION_NAME not in variables):
            return None
    picture = read_picture(path)
    if picture.by_hsbox:
        raise InputError(
            f"{path} is a picture or a coded frame from hsbox, not a scan.",
            "Give the scan itself, or try `hsbox enhance` for a picture and `hsbox reconstruct` for a frame.",
        )
    values = picture.values[..., None]
    return Cube(transmission(values) if options.values == "absorbance" else values, step_mm=options.step_mm)


def require_light(path: Path, cube: Cube, options: CubeOptions) -> None:
    """Refuse values that look like absorbance, which would come out as a negative, unless the user has spoken.

    Transmission stays below 1, and counts span far more than a factor of eight from band to band.
    """
    if options.values is not None or cube.values.dtype.kind != "f":
        return
    rows, columns, _ = cube.values.shape
    sample = np.asarray(cube.values[:: rows // _SAMPLED_SIDE + 1, :: columns // _SAMPLED_SIDE + 1])
    sample = sample[np.isfinite(sample)]
    low, high = _ABSORBANCE_OF_A_STACK
    if sample.size and np.mean((low < sample) & (sample < high)) > 0.8:
        raise InputError(
            f"The values in {path} lie around {np.median(sample):.2g}, which could be absorbance or light.",
            "Give --values absorbance or --values intensity.",
        )
