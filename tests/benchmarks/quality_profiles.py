"""The simulator against the real scan, and the profiles against the paper, all through `hsbox scan --sim`.

python -m tests.benchmarks.quality_profiles [match] [profiles] [materials]
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from hsbox.layers.extract import extract
from hsbox.loading import load_cube
from tests.benchmarks.harness import HSBOX

SEEDS = range(4)
REAL_MEAN_DIFFERENCES = {"raw": 0.385, "smoothed": 0.403, "paper": 0.504}  # as the paper's authors print them
PROFILE_CASES = (
    *(("paper", pages) for pages in (12, 15, 16, 20)),
    *(("fast", pages) for pages in (12, 15, 16)),
    *(("auto", pages) for pages in (8, 15, 18, 20, 21, 22)),
    *(("deep", pages) for pages in (20, 24, 25)),
)
MATERIAL_CASES = (("paper-black", 13), ("perspex-white", 3), ("pla-white", 8), ("vinyl-white", 32), ("pvc", 5))


@cache
def scan(profile, layers, seed, material="paper"):
    method = "paper" if profile == "paper" else "best"
    options = f"--profile {profile} --method {method} --sim-pages {layers} --sim-seed {seed} --sim-material {material}"
    command = [HSBOX, "scan", "--sim", "--size", "78x18", "--step", "1", "--json", *options.split()]
    result = json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    image, truth = (np.load(Path(result["run_dir"], name)).ravel() for name in ("image.npy", "truth.npy"))
    return result | {"correlation": np.corrcoef(image, truth)[0, 1] if image.std() else 0.0}


def mean(results, key):
    return np.mean([result[key] for result in results])


def match():
    print("| 15 pages | Real | Simulated |\n|---|---|---|")
    cubes = [load_cube(Path(scan("paper", 15, seed)["run_dir"])) for seed in SEEDS]
    for method, real in REAL_MEAN_DIFFERENCES.items():
        simulated = np.mean([extract(cube, method).mean_difference for cube in cubes])
        print(f"| Mean difference, {method} | {real} | {simulated:.3f} |")
    for pages in (15, 16):
        correlation = mean([scan("paper", pages, seed) for seed in SEEDS], "correlation")
        print(f"Algorithm 1's correlation with the truth at {pages} pages: {correlation:.3f}")


def profiles():
    print("| Profile | Pages | Correlation | Worst seed | Rig time | Against `paper` |\n|---|---|---|---|---|---|")
    baseline = mean([scan("paper", 15, seed) for seed in SEEDS], "rig_seconds")
    for profile, pages in PROFILE_CASES:
        results = [scan(profile, pages, seed) for seed in SEEDS]
        correlations, seconds = [result["correlation"] for result in results], mean(results, "rig_seconds")
        quality = f"{np.mean(correlations):.3f} | {min(correlations):.3f}"
        print(f"| `{profile}` | {pages} | {quality} | {seconds:.0f} s | {seconds / baseline:.2f}x |", flush=True)


def materials():
    print("| Material | Layers | `paper` | `auto` |\n|---|---|---|---|")
    for material, layers in MATERIAL_CASES:
        paper, auto = (scan(profile, layers, 0, material)["correlation"] for profile in ("paper", "auto"))
        print(f"| {material} | {layers} | {paper:.2f} | {auto:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["HSBOX_HOME"] = home
        for part in (match, profiles, materials):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
                print()
