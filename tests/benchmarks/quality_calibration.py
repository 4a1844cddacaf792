"""What each calibration route costs on the virtual rig, and what a moved mask would. All figures are simulated.

    python -m tests.benchmarks.quality_calibration [--scenes test] [--inks pens] [--mono] [--mask-seed N] [--brief]

The rig has optical blur, vignetting, shot and read noise, uneven light and LEDs of unknown power. Each calibration is
scaled by one number, because the LED route has no absolute unit. "With white" also divides by a white card's frame.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from hsbox.mask.alignment import check_alignment
from hsbox.mask.calibration import Calibration
from hsbox.mask.design import choose_inks
from hsbox.mask.drift import NO_DRIFT
from hsbox.mask.reconstruct import reconstruct
from hsbox.mask.shot import prepare
from hsbox.mask.tables import read_inks
from hsbox.mask.white import white_of_frame
from hsbox.physics.light import Light
from hsbox.sim.camera.bench import LEDS, WHITE_CARD
from hsbox.sim.camera.picamera import FULL_SCALES_PER_S
from tests.mask.rig import CameraRig, rescaled
from tests.support import SHARED, import_acceptance

LED_ERRORS_NM = {
    "LEDs, every peak 10 nm high": np.full(len(LEDS), 10.0),
    "LEDs, each peak 10 nm off, either way": np.random.default_rng(0).choice([-10.0, 10.0], len(LEDS)),
}


def measured_inks(kind):
    spectra = SHARED / "data" / "spectra"
    if kind == "cmy":
        return read_inks(spectra / "inkjet_epson_cmy_reflectance.csv").only(("cyan", "magenta", "yellow")).absorbance
    pens = read_inks(spectra / "inks_fountain_pen_reflectance.csv").absorbance
    return pens[choose_inks(pens)]


def calibrations(options, brief):
    rig = CameraRig(**options)
    truth = rig.true_response() * np.float32(FULL_SCALES_PER_S)

    def by(route, **changes):
        with tempfile.TemporaryDirectory() as folder:
            made = CameraRig(**options, **changes).calibrate(Path(folder), route)
            return replace(made, cube=replace(made.cube, values=rescaled(np.array(made.cube.values), truth)))

    sweep = by("sweep")
    yield "True response", Calibration(replace(sweep.cube, values=truth), sweep.info, sweep.dark)
    yield "Sweep", sweep
    yield "LEDs", by("leds")
    for name, errors in () if brief else LED_ERRORS_NM.items():
        yield name, by("leds", led_errors_nm=errors)


def photographs(rig, scenes):
    for scene in scenes:
        rig.bench.scene = scene
        yield rig.shoot()


def cube_of(frame, calibration, drift=NO_DRIFT):
    shot = prepare(frame, calibration)
    return reconstruct(shot.values, calibration.cube, saturated=shot.unusable, drift=drift).values


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", default="test", choices=("test", "train"))
    parser.add_argument("--inks", choices=("pens", "cmy"))
    parser.add_argument("--mono", action="store_true")
    parser.add_argument("--mask-seed", type=int, default=0)
    parser.add_argument("--brief", action="store_true", help="leave out the wrong peaks and the moved mask")
    arguments = parser.parse_args()
    snapshots = import_acceptance("snapshots")
    scenes = [
        snapshots.load_scene(path) for path in sorted((SHARED / "data/scenes" / arguments.scenes).glob("*.npz"))[:5]
    ]
    options = {
        "pattern": "mono" if arguments.mono else "BGGR",
        "mask_seed": arguments.mask_seed,
        "inks": arguments.inks and measured_inks(arguments.inks),
    }

    def psnr(cubes):
        return np.mean(
            [
                -10 * np.log10(np.mean((np.clip(cube, 0, 1) - scene) ** 2))
                for cube, scene in zip(cubes, scenes, strict=True)
            ]
        )

    rig = CameraRig(**options)
    frames, card = list(photographs(rig, scenes)), rig.shoot(Light("white"), frames=4)
    print("| Calibration | PSNR (dB) | With white (dB) |\n|---|---|---|")
    for name, calibration in calibrations(options, arguments.brief):
        cubes = [cube_of(frame, calibration) for frame in frames]
        plain, white = psnr(cubes), white_of_frame([(0, cube_of(card, calibration) / WHITE_CARD)], scenes[0].shape)
        for cube in cubes:
            white.divide(cube, 0, len(cube))
        print(f"| {name} | {plain:.1f} | {psnr(cubes):.1f} |", flush=True)
        if name == "Sweep":
            sweep = calibration
    if not arguments.brief:
        print("\n| Mask moved by (px) | Scenes refused | PSNR (dB) | If it went unnoticed |\n|---|---|---|---|")
        for shift in (0.1, 0.2, 0.35, 0.5, 1, 3):
            rig.bench.shift_px = (shift, 0)
            moved = list(photographs(rig, scenes))
            found = [
                check_alignment(prepare(frame, sweep).values, frame.saturated, sweep.cube.values) for frame in moved
            ]
            refused = sum(each.verdict != "aligned" for each in found)
            cubes = (cube_of(frame, sweep, each.drift) for frame, each in zip(moved, found, strict=True))
            followed, unnoticed = "" if refused else f"{psnr(cubes):.1f}", psnr(cube_of(f, sweep) for f in moved)
            print(f"| {shift} | {refused} of {len(scenes)} | {followed} | {unnoticed:.1f} |", flush=True)


if __name__ == "__main__":
    main()
