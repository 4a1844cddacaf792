"""How well the guided measurement recovers the table: `python -m tests.benchmarks.quality_materials [SEEDS]`."""

import sys
import tempfile
from pathlib import Path

from hsbox.config import Home
from hsbox.physics.materials import MATERIALS
from tests.layers.materials.measuring import measure_virtual

if __name__ == "__main__":
    seeds = range(100, 100 + 100 * int(sys.argv[1] if sys.argv[1:] else 3), 100)
    print("| Material | Table, per mm | Recovered | Worst error | Layers, table | Recovered |\n" + "|---" * 6 + "|")
    for material in (row for row in MATERIALS.values() if not row.opaque):
        with tempfile.TemporaryDirectory() as folder:
            fits = [measure_virtual(Home(Path(folder)), material, seed).summary() for seed in seeds]
        slopes = [fit["absorbance_per_mm"] for fit in fits]
        worst = max(abs(slope / material.absorbance_per_mm - 1) for slope in slopes)
        layers = ", ".join(map(str, sorted({fit["penetrable_layers"] for fit in fits})))
        print(
            f"| {material.name} | {material.absorbance_per_mm:.2f} | {min(slopes):.3f} to {max(slopes):.3f} "
            f"| {100 * worst:.1f} % | {material.penetrable_layers} | {layers} |",
            flush=True,
        )
