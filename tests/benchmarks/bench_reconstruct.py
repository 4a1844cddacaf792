"""Time and peak memory of `reconstruct` alone, from a mapped calibration to a mapped cube, up to 12 megapixels.

The baseline is the paper's network, untrained, in PyTorch: its speed does not depend on its weights.
"""

import importlib.util
import sys

import numpy as np

from tests.benchmarks.harness import Row, time_call, time_process
from tests.mask.shots import calibration_of, patchwork, shoot

SIZES = ((512, 512), (1456, 1088), (4056, 3040))
RUN = """
import sys, numpy as np
from hsbox.mask.reconstruct import reconstruct
from hsbox.physics.cube import Cube
folder, method = sys.argv[1:]
response = np.load(folder + "/response.npy", mmap_mode="r")
out = np.lib.format.open_memmap(folder + "/cube.npy", "w+", np.float32, response.shape)
reconstruct(np.load(folder + "/frame.npy"), Cube(response), method=method, out=out)
"""


def write_case(folder, columns, rows):
    calibration = calibration_of((512, 512))
    np.save(folder / "frame.npy", np.tile(shoot(calibration, patchwork((512, 512))), (6, 8))[:rows, :columns])
    response = np.lib.format.open_memmap(folder / "response.npy", "w+", np.float32, (rows, columns, 31))
    strip = np.tile(calibration.values, (1, 8, 1))[:, :columns]
    for top in range(0, rows, 512):
        response[top : top + 512] = strip[: rows - top]
    response.flush()


def paper_network(columns, rows):
    import torch

    from hsbox.train.mask.paper import PaperNetwork

    network = PaperNetwork().eval().requires_grad_(False)
    return time_call(lambda: network(torch.rand(1, rows, columns)), 1)


def rows(folder):
    for size in SIZES:
        write_case(folder, *size)
        for method in ("best", "linear"):
            timing = time_process(sys.executable, "-c", RUN, folder, method, repeats=1)
            row = Row("Cube by the {} method, {}x{}".format(method, *size), timing)
            if method == "best" and size == SIZES[1] and importlib.util.find_spec("torch"):
                row.baseline, row.baseline_timing = "The paper's network, already loaded", paper_network(*size)
            yield row
