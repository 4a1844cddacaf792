"""The small demo of `make pi-check`: `record FILE HOME` on each processor with one HOME, then `compare FILE FILE`.

It runs in one process, because qemu cannot start the station as a child.
"""

import platform
import sys
from pathlib import Path

import numpy as np
from PIL import Image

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
# The simulator rounds light to whole counts, so its last bit can tip one. The same bytes must decode the same.
WHOLE_NUMBER_SLACK = {"simulated counts": 1, "decoded counts": 0, "selected bands": 0}


def draw_letters(path):
    """From blocks, not a font: Pillow lays text out differently where the system has FriBiDi."""
    rows = [".........", ".###.#.#.", ".#...#.#.", ".##..#.#.", ".#...#.#.", ".###.###.", "........."]
    paper = np.array([[255 * (cell == ".") for cell in row] for row in rows], np.uint8)
    Image.fromarray(paper.repeat(20, 0).repeat(27, 1)).save(path)
    return str(path)


def scan_results(home):
    """Scan here, but analyse the home's first run: one count of difference can change Algorithm 1's greedy path."""
    home.mkdir(exist_ok=True)
    rig = Rig(Home(home), Config(), Simulation(image=draw_letters(home / "ink.png"), pages=13))
    result = carry_out(Scan(size_mm=(24.0, 14.0), profile="paper"), Job(), rig)
    rig.close()
    assert result["content_found"]
    cube = load_cube(rig.runs.find("1").path)
    best, paper = extract(cube, "best"), extract(cube, "paper")
    return {
        "simulated counts": load_cube(result["run_dir"]).values,
        "decoded counts": cube.values,
        "selected bands": np.array(paper.selected_bands),
        "best image": best.image,
        "paper image": paper.image,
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


def record(path, home):
    print(f"{platform.machine()}, Python {platform.python_version()}, numpy {np.__version__}")
    np.savez(path, **scan_results(Path(home)), **mask_results())


def compare(first_path, second_path):
    first, second = np.load(first_path), np.load(second_path)
    agree = True
    for name in first:
        same_shape = first[name].shape == second[name].shape
        gap = np.abs(first[name] - second[name]).max() if same_shape else np.inf
        allowed = WHOLE_NUMBER_SLACK.get(name, TOLERANCE * np.ptp(first[name]))
        agree &= bool(gap <= allowed)
        print(f"{name:<18} differs by at most {gap:.2g} (allowed: {allowed:.2g})")
    sys.exit(0 if agree else "The two processors disagree.")


if __name__ == "__main__":
    {"record": record, "compare": compare}[sys.argv[1]](*sys.argv[2:])
