"""How well a print can tell spectra apart: the rank analysis of the paper's Figs. 5 and 6, Eq. 5, and choosing inks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.physics import mask
from hsbox.physics.mask import PAPER_DENSITY, PAPER_LAYERS, Floats

RANK_TOLERANCE = 0.01  # of clear film: a weaker direction is lost in 1 % of noise
PATCH_PX = 16
TIKHONOV_ALPHA = 0.01
PAPER_SIGMA = 20 / 255
DENSITIES = (0.001, 0.003, 0.01, 0.03, 0.1)
LAYER_COUNTS = (1, 3, 6, 10, 15, 20, 30, 38, 50, 70, 100, 150)
PROTOTYPE_INKS = 7
_TRIALS = 12
_LEAST_CONTRAST = 0.1  # in absorbance: an ink that is greyer than this only costs light


def tikhonov(transmittances: Floats, readings: Floats, alpha: float = TIKHONOV_ALPHA) -> NDArray[np.float64]:
    """Eq. 5: the spectrum s that minimises |y - C s|² + alpha |s|², with one row of C for each reading in y."""
    rows = transmittances.astype(np.float64)
    return np.linalg.solve(rows.T @ rows + alpha * np.eye(rows.shape[1]), rows.T @ readings).astype(np.float64)


def rank(transmittances: Floats) -> NDArray[np.intp]:
    """The singular values above `RANK_TOLERANCE` in each matrix of (..., pixels, bands)."""
    rows = transmittances.astype(np.float64)
    counts: NDArray[np.intp] = (np.linalg.eigvalsh(rows.swapaxes(-1, -2) @ rows) > RANK_TOLERANCE**2).sum(axis=-1)
    return counts


def choose_inks(absorbance: Floats, count: int | None = None) -> list[int]:
    """The `count` inks whose transmittances are least correlated, in either sense, by a greedy search from each ink.

    Dull inks correlate with nothing and tell little, so a long table is first cut to its most vivid third.
    Without a count, as many as there are, up to the seven of the paper's prototype.
    """
    coloured = np.flatnonzero(np.ptp(absorbance, axis=1) >= _LEAST_CONTRAST)
    count = count or int(np.clip(len(coloured), 1, PROTOTYPE_INKS))
    if len(coloured) < count:
        raise InputError(
            f"Only {len(coloured)} of the {len(absorbance)} inks have a clear colour, and {count} are wanted.",
            "Lower --count, or add inks to the table.",
        )
    vividness = np.ptp(10.0 ** -absorbance[coloured], axis=1)
    coloured = coloured[np.argsort(-vividness)[: max(3 * count, len(coloured) // 3)]]
    likeness = np.abs(correlations(absorbance[coloured]))
    starts = np.arange(len(coloured))
    chosen, nearest, worst = [starts], likeness + 2 * np.eye(len(starts)), np.zeros(len(starts))
    for _ in range(count - 1):
        chosen.append(nearest.argmin(axis=1))
        worst = np.maximum(worst, nearest[starts, chosen[-1]])
        nearest = np.maximum(nearest, likeness[chosen[-1]])
        nearest[starts, chosen[-1]] = 2
    return sorted(int(coloured[step[worst.argmin()]]) for step in chosen)


def correlations(absorbance: Floats) -> NDArray[np.float64]:
    """Correlation coefficients between the inks' transmittances."""
    return np.atleast_2d(np.corrcoef(10.0**-absorbance))


@dataclass(frozen=True, eq=False)
class Recovery:
    """One spectrum as Eq. 5 gets it back through a patch of one print, without noise and with the paper's."""

    clean: NDArray[np.float64]
    noisy: NDArray[np.float64]
    clean_error: float  # root mean square, over all trials
    noisy_error: float


@dataclass(frozen=True, eq=False)
class Analysis:
    """`ranks` is the mean rank of a patch as (ink counts, `DENSITIES`, `LAYER_COUNTS`).

    `recoveries` has the prints that differ from the paper's recipe in "inks", "density" or "layers", by label.
    """

    ink_counts: tuple[int, ...]
    ranks: NDArray[np.float64]
    spectrum: Floats
    recoveries: dict[str, dict[str, Recovery]]

    def best(self) -> tuple[float, int, float]:
        """The density, layers and rank of the print with all inks that comes within 0.5 of the top in fewest layers."""
        ranks = self.ranks[-1]
        layers = int(np.flatnonzero(ranks.max(axis=0) >= ranks.max() - 0.5)[0])
        density = int(ranks[:, layers].argmax())
        return DENSITIES[density], LAYER_COUNTS[layers], float(ranks[density, layers])


def analyse(absorbance: Floats, seed: int = 0) -> Analysis:
    """Simulate prints with more and more of these inks, over density and layers."""
    rng = np.random.default_rng(seed)
    total = len(absorbance)
    counts = tuple(sorted({1, *(round(total * share) for share in (0.3, 0.5, 0.7, 1))} - {0}))
    subsets = [absorbance[np.linspace(0, total - 1, count).round().astype(int)] for count in counts]
    prints = {density: _layers(density, rng) for density in DENSITIES}
    ranks = [
        [[rank(_patches(prints[density], inks, layers)).mean() for layers in LAYER_COUNTS] for density in DENSITIES]
        for inks in subsets
    ]
    spectrum = 0.15 + 0.5 * mask.bell(470, 22) + 0.85 * mask.bell(610, 30)

    def recover(inks: Floats = absorbance, density: float = PAPER_DENSITY, layers: int = PAPER_LAYERS) -> Recovery:
        return _recover(_patches(prints[density], inks, layers), spectrum, rng)

    recoveries = {
        "inks": {f"{len(inks)} ink{'s' * (len(inks) > 1)}": recover(inks) for inks in subsets[::-2][::-1]},
        "density": {f"density {density:g}": recover(density=density) for density in DENSITIES[::2]},
        "layers": {f"{layers} layers": recover(layers=layers) for layers in (10, PAPER_LAYERS, 150)},
    }
    return Analysis(counts, np.array(ranks), spectrum, recoveries)


def _layers(density: float, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Where each layer covers each trial's patch: (layers, trials, pixels)."""
    shape = (_TRIALS * PATCH_PX, PATCH_PX)
    layers = [mask.print_layer(shape, density, mask.PAPER_DROP_PX, rng) for _ in range(max(LAYER_COUNTS))]
    return np.stack(layers).reshape(len(layers), _TRIALS, -1)


def _patches(covered: NDArray[np.bool_], inks: Floats, layers: int) -> Floats:
    amounts = [covered[ink : layers : len(inks)].sum(axis=0, dtype=np.float32) for ink in range(len(inks))]
    return mask.transmittance(np.stack(amounts, axis=-1), inks)


def _recover(patches: Sequence[Floats] | Floats, spectrum: Floats, rng: np.random.Generator) -> Recovery:
    def through(sigma: float) -> NDArray[np.float64]:
        return np.array([tikhonov(rows, rows @ spectrum + rng.normal(0, sigma, len(rows))) for rows in patches])

    clean, noisy = through(0), through(PAPER_SIGMA)
    errors = (float(np.sqrt(np.mean((found - spectrum) ** 2))) for found in (clean, noisy))
    return Recovery(clean[0], noisy[0], *errors)
