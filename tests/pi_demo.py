"""The small demo of `make pi-check`: `record FILE` on each processor, then `compare FILE FILE`.

It runs in one process, because qemu cannot start the station as a child.
"""

import platform
import sys
import tempfile
from pathlib import Path

import numpy as np

from hsbox.config import Config, Home
from hsbox.job import Job
from hsbox.layers.enhance.sharpen import enhance
from hsbox.layers.extract import extract
from hsbox.loading import load_cube
from hsbox.mask.reconstruct import reconstruct
from hsbox.physics import mask
from hsbox.physics.cube import Cube
from hsbox.station.dispatch import carry_out
from hsbox.station.requests.layers import Scan
from hsbox.station.requests.simulation import Simulation
from hsbox.station.rig import Rig

# The largest difference allowed, as a share of each result's range. Sums run in another order on NEON.
TOLERANCE = 1e-3


def scan_results():
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(Home(Path(folder)), Config(), Simulation(text="EU", pages=13))
        result = carry_out(Scan(size_mm=(24.0, 14.0), profile="paper"), Job(), rig)
        rig.close()
        assert result["content_found"]
        cube = load_cube(result["run_dir"])
        best, paper = extract(cube, "best"), extract(cube, "paper")
        return {
            "scanned cube": np.array(cube.values),
            "best image": best.image,
            "paper image": paper.image,
            "selected bands": np.array(paper.selected_bands),
            "enhanced image": enhance(best.linear, 1.0),
        }


def mask_results():
    rng = np.random.default_rng(0)
    response = mask.transmittance(mask.print_amounts((64, 64), 3, rng), mask.cmy_inks())
    scene = mask.bell(np.add.outer(np.linspace(450, 550, 64), np.linspace(0, 100, 64)), 60.0)
    frame, calibration = mask.coded_frame(response, scene), Cube(response, mask.WAVELENGTHS_NM)
    return {
        f"{method} mask cube": reconstruct(frame, calibration, method=method).values for method in ("linear", "best")
    }


def record(path):
    print(f"{platform.machine()}, Python {platform.python_version()}, numpy {np.__version__}")
    np.savez(path, **scan_results(), **mask_results())


def compare(first_path, second_path):
    first, second = np.load(first_path), np.load(second_path)
    agree = True
    for name in first:
        same_shape = first[name].shape == second[name].shape
        gap = np.abs(first[name] - second[name]).max() / max(np.ptp(first[name]), 1e-30) if same_shape else np.inf
        agree &= bool(gap <= TOLERANCE)
        print(f"{name:<18} differs by {gap:.1e} of its range")
    sys.exit(0 if agree else "The two processors disagree.")


if __name__ == "__main__":
    {"record": record, "compare": compare}[sys.argv[1]](*sys.argv[2:])
