"""Printed pages stacked by hand on the virtual rig, and scanned."""

import numpy as np

from hsbox.config import Config
from hsbox.job import Job
from hsbox.layers.embed.cells import qr_cells, split_cells
from hsbox.layers.embed.sample import read_sample
from hsbox.layers.embed.sheets import write_sheets
from hsbox.sim.sample import pages_sample
from hsbox.station import virtual
from hsbox.station.requests.layers import Scan
from hsbox.station.requests.simulation import Simulation
from hsbox.station.rig import Rig
from hsbox.station.tasks import scan

PIXELS_PER_MM = 10


def scan_code(home, monkeypatch, text, offset_mm, seed, pages=12, profile="auto"):
    """Shuffle the pages, shift each by up to 0.2 mm, and run the printed scan with its grid `offset_mm` off."""
    home.root.mkdir(parents=True, exist_ok=True)
    plan = write_sheets(home.root / "code.pdf", split_cells(qr_cells(text), pages))
    printed = read_sample(home.root / "code.pdf")
    stack = np.random.default_rng(seed).permutation(printed.pages)
    stack = np.roll(stack, [round(mm * PIXELS_PER_MM) for mm in offset_mm], axis=(2, 1))
    sample = pages_sample(stack, printed.size_mm, misalignment_mm=0.2, seed=seed, layers=pages)
    monkeypatch.setattr(virtual, "_sample", lambda *_: sample)
    rig = Rig(home, Config(), Simulation(pages=pages, seed=seed))
    try:
        return scan.start(Scan(size_mm=plan.size_mm, step_mm=plan.step_mm, profile=profile), Job(), rig)
    finally:
        rig.close()
