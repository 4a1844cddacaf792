"""One way in for anything that holds a cube: a run folder, finished or not, or a file."""

import dataclasses
import os
from pathlib import Path

from hsbox.errors import InputError
from hsbox.formats.cube_options import CubeOptions
from hsbox.physics.cube import Cube
from hsbox.runs.folder import CUBE_FILE, Run


def load_cube(path: str | os.PathLike[str], options: CubeOptions | None = None) -> Cube:
    """Read a run folder, or an ENVI, .npz, .npy, .mat, HDF5, TIFF or pickled scan file.

    A scan is rebuilt from its journal, so an unfinished one loads too, with NaN where it has not been.
    `options` settle what a file leaves open, such as its axis order.
    """
    from hsbox.formats.cubes import read_cube

    path = Path(path)
    if not path.is_dir():
        return read_cube(path, options)
    run = Run(path)
    if options not in (None, CubeOptions()):
        raise InputError(f"{path} is a run, which knows its own layout.", "Leave out the options that describe a file.")
    if run.record.kind == "scan":
        from hsbox.layers.scan.recording import Recording

        return Recording(run).cube()
    return dataclasses.replace(read_cube(path / CUBE_FILE), simulated=run.record.simulated)
