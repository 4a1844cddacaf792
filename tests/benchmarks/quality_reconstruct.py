"""Reconstruction quality on the test scenes: python -m tests.benchmarks.quality_reconstruct [--race MINUTES]

With --race, our network and the paper's are each trained from nothing for that long, and compared.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np

from hsbox.mask.reconstruct import reconstruct
from hsbox.physics.cube import Cube
from tests.support import SHARED, import_acceptance

snapshots = import_acceptance("snapshots")
HELD_OUT = ("cave_pompoms", "cave_egyptian_statue")
CAMERAS = {
    "Bayer, 7 dyes": ("bayer", "synthetic"),
    "Mono, 10 dyes": ("mono", "synthetic"),
    "Bayer, 7 pen inks": ("bayer", "pens"),
    "Bayer, CMY": ("bayer", "cmy"),
    "Bayer, no mask": ("bayer", None),
}


def camera(sensor, inks, seed):
    """The acceptance script's calibration, and its generator as it stands when the frames are made."""
    rng = np.random.default_rng(seed)
    response = snapshots.mask_response(512, 512, sensor, rng, inks or "synthetic")
    if inks is None:
        # The clearest pixel of each colour has no ink over it.
        response = np.tile(response.reshape(256, 2, 256, 2, -1).max((0, 2)), (256, 256, 1))
    return Cube(response), rng


def row(name, scenes, seeds, sensor="bayer", inks="synthetic", **options):
    cells = []
    for noise in ("paper", "sensor"):
        scores = []
        for seed in seeds:
            calibration, rng = camera(sensor, inks, seed)
            for scene in scenes:
                frame, exposure = snapshots.expose(scene, calibration.values, noise, rng)
                scores.append(snapshots.score(reconstruct(frame / exposure, calibration, **options).values, scene))
        cells.append("{:.2f} | {:.3f} | {:.1f}".format(*np.mean([list(each.values()) for each in scores], 0)))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def race(scenes, minutes, seed, folder):
    from hsbox.train.mask.library import load_library, load_scenes
    from hsbox.train.mask.recipes import Plan, train_mask, train_paper

    data = load_scenes(SHARED / "data" / "scenes" / "train"), HELD_OUT, load_library(SHARED / "data" / "spectra")
    calibration, _ = camera("bayer", "synthetic", seed)
    entrants = {
        "Ours, on random masks": train_mask,
        "The paper's, on this mask": lambda plan: train_paper(plan, calibration),
        "The paper's, on this mask, rate 2e-3": lambda plan: train_paper(replace(plan, rate=2e-3), calibration),
    }
    for index, (name, train) in enumerate(entrants.items()):
        plan = Plan(*data, folder / f"{index}.onnx", minutes, log=lambda line: None)
        # Processor time, so that other work on the machine does not decide the race.
        with mock.patch("time.monotonic", time.process_time):
            progress = train(plan).progress
        row(f"{name} ({progress.steps} steps)", scenes, [seed], model=plan.out)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="one mask for each")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--race", type=float, metavar="MINUTES")
    parser.add_argument("--first-row", action="store_true", help="only Bayer with 7 dyes")
    arguments = parser.parse_args()
    scenes = [snapshots.load_scene(path) for path in sorted((SHARED / "data" / "scenes" / "test").glob("*.npz"))]
    print("| | Paper noise: dB | SSIM | Angle | Sensor noise: dB | SSIM | Angle |\n" + "|---" * 7 + "|")
    if arguments.race:
        with tempfile.TemporaryDirectory() as folder:
            race(scenes, arguments.race, arguments.seeds[0], Path(folder))
        return
    for name, (sensor, inks) in CAMERAS.items():
        row(name, scenes, arguments.seeds, sensor, inks, model=arguments.model)
        if arguments.first_row:
            return
    row("Bayer, 7 dyes, linear method", scenes, arguments.seeds, method="linear")


if __name__ == "__main__":
    main()
