"""The quality of `best` and of the verdict on the acceptance stacks, over seeds, texts and bold fonts.

python -m tests.benchmarks.quality_extraction [TRIALS]
"""

import sys
from collections import Counter

import numpy as np

from hsbox.layers.extract import extract
from hsbox.physics.cube import Cube
from tests.layers.scenes import Scene
from tests.support import import_acceptance

TEXTS = ["EUREKA", "SECRET", "LETTER", "ARCHIVE", "Hidden", "1492 AD", "INK"]
FONTS = ["DejaVuSans-Bold.ttf", "DejaVuSerif-Bold.ttf", "DejaVuSansMono-Bold.ttf"]
STRUCTURES = {
    "fold": Scene.fold,
    "two folds": lambda scene: scene.fold().fold(),
    "flap": Scene.flap,
    "corner of a flap": lambda scene: scene.flap(2, edges=2),
    "hole": Scene.hole,
}

stacks = import_acceptance("stacks")


def text(trial, _rng):
    return stacks.text_ink(TEXTS[trial % len(TEXTS)], 18, 78, FONTS[trial % len(FONTS)])


def pattern(_trial, rng):
    return stacks.pattern_ink(21, 21, rng)


def scan(ink, pages, step_mm, rng):
    values, truth = stacks.scan(ink, pages, step_mm, rng)
    return Cube(values, stacks.WAVELENGTHS_NM, step_mm), truth


def pictures(trials, rng):
    print("| Case | Pages | Correlation, Algorithm 1 | `best` | Wrong cells, Algorithm 1 | `best` | Found |")
    print("|---|---|---|---|---|---|---|")
    for draw, step_mm, depths in ((text, 1.0, (4, 8, 12, 15, 16, 17, 18, 19, 20)), (pattern, 2.0, (8, 12, 15, 16))):
        for pages in depths:
            scores = []
            for trial in range(trials):
                cube, truth = scan(draw(trial, rng), pages, step_mm, rng)
                results = [extract(cube, method) for method in ("paper", "best")]
                both = [stacks.score(result.image, truth) for result in results]
                scores.append(
                    [s[key] for key in ("correlation", "wrong_cells") for s in both] + [results[1].content_found]
                )
            means = np.mean(scores, axis=0)
            print(f"| {draw.__name__} | {pages} |", "{:.3f} | {:.3f} | {:.1%} | {:.1%} | {:.1%} |".format(*means))


def blanks(trials, rng):
    print("\n| Blank sample, 2 to 24 pages | Scans | Called writing |\n|---|---|---|")
    for rows, cols, step_mm, count in (
        (18, 78, 1.0, 4 * trials),
        (21, 21, 2.0, 8 * trials),
        (8, 8, 1.0, 8 * trials),
        (1, 78, 1.0, 8 * trials),
        (30, 30, 0.5, 2 * trials),
        (100, 200, 1.0, trials // 4),
    ):
        ink = np.zeros((rows * stacks.SUBPIXELS, cols * stacks.SUBPIXELS))
        found = sum(extract(scan(ink, 2 + trial % 23, step_mm, rng)[0]).content_found for trial in range(count))
        print(f"| {rows}x{cols} at {step_mm:g} mm | {count} | {found} |")


def structures(trials):
    print("\n| No ink, but | Signal to noise | Called structure | Called writing |\n|---|---|---|---|")
    for name, spoil in STRUCTURES.items():
        for snr in (25, 4):
            kinds = Counter(extract(spoil(Scene(1000 + trial)).scan(snr)).verdict.kind for trial in range(trials))
            print(f"| {name} | {snr} | {kinds['structure'] / trials:.0%} | {kinds['writing'] / trials:.0%} |")


if __name__ == "__main__":
    trials, rng = int(sys.argv[1]) if len(sys.argv) > 1 else 105, np.random.default_rng(2024)
    pictures(trials, rng)
    blanks(trials, rng)
    structures(trials)
