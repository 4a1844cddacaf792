"""Whole-process times of the commands that read files, and the table reader."""

import sys

import numpy as np

from hsbox.formats.cubes import create_cube
from hsbox.formats.table import read_table
from tests.benchmarks.harness import HSBOX, Row, time_call, time_process

LARGE = (3000, 4000, 31)  # 1.5 GB
_SPECTRAL = "import spectral, numpy, sys; numpy.savez(sys.argv[2], cube=spectral.open_image(sys.argv[1]).load())"


def rows(folder):
    rng = np.random.default_rng(0)
    counts = rng.normal(300, 60, (18, 78, 228)) * np.where(np.arange(78) % 8 < 3, 0.2, 1)[:, None]
    np.savez_compressed(folder / "scan.npz", cube=counts.astype(np.int32), wavelengths_nm=np.linspace(900, 1700, 228))
    extract = time_process(HSBOX, "extract", folder / "scan.npz", "--out", folder / "out")
    plotting = time_process(sys.executable, "-c", "import matplotlib.pyplot")
    yield Row("`hsbox extract`, 18x78x228, with pictures", extract, "importing pyplot", plotting)

    np.savetxt(folder / "frame.csv", rng.random((512, 640)), "%.4f", ",")
    yield Row("Read a 640x512 CSV", time_call(lambda: read_table(folder / "frame.csv")))

    with create_cube(folder / "large.hdr", LARGE, np.linspace(400, 700, 31)) as out:
        tile = rng.random((30, *LARGE[1:]), np.float32)
        for row in range(0, LARGE[0], len(tile)):
            out[row : row + len(tile)] = tile
    other = time_process(sys.executable, "-c", _SPECTRAL, folder / "large.hdr", folder / "large.npz", repeats=1)
    (folder / "large.npz").unlink()
    for ending in (".npz", ".h5", ".tif", ".mat"):
        target = folder / f"large{ending}"
        there = time_process(HSBOX, "convert", folder / "large.hdr", target, repeats=1)
        baseline = ("Spectral Python and NumPy", other) if ending == ".npz" else ()
        yield Row(f"`hsbox convert`, 1.5 GB, ENVI to {ending}", there, *baseline)
        back = time_process(HSBOX, "convert", target, folder / "large.hdr", repeats=1)
        yield Row(f"`hsbox convert`, 1.5 GB, {ending} to ENVI", back)
        target.unlink()
