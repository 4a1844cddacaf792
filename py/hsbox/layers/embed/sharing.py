"""How many pages of a split QR code give its text away (Jiang et al. 2022, Appendix D)."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from hsbox.layers.embed.cells import Cells
from hsbox.layers.embed.decode import decode_view

WARNING = "This is not encryption: each page leaks part of the content."
_MOST_TRIALS = 100  # for each number of pages


@dataclass(frozen=True)
class Sharing:
    """`decoded[k - 1]` is the share of the tried sets of k pages that decode.

    Stacks are taken as perfectly scanned, with the code's fixed patterns redrawn, as anyone could.
    """

    decoded: tuple[float, ...]

    @property
    def fewest(self) -> int:
        """The smallest number of pages that decoded in some trial."""
        return next(count for count, share in enumerate(self.decoded, 1) if share > 0)

    @property
    def enough(self) -> int:
        """The number of pages from which every trial decoded."""
        return max((count for count, share in enumerate(self.decoded, 1) if share < 1), default=0) + 1

    def describe(self) -> str:
        some = f", and some sets of {self.fewest} did" if self.fewest < self.enough else ""
        return (
            f"With a perfect scan, every tried set of {self.enough} of the {len(self.decoded)} pages decoded{some}. "
            f"A determined reader may need fewer. {WARNING}"
        )


def measure_sharing(shares: Cells, text: str) -> Sharing:
    """Try every set of pages of each size, or a random hundred where there are more."""
    fixed = shares.any(axis=0) & _fixed_patterns(shares.shape[1])
    rng, pages = np.random.default_rng(0), len(shares)
    decoded = []
    for count in range(1, pages + 1):
        if math.comb(pages, count) <= _MOST_TRIALS:
            sets = [list(chosen) for chosen in itertools.combinations(range(pages), count)]
        else:
            sets = [rng.permutation(pages)[:count].tolist() for _ in range(_MOST_TRIALS)]
        decoded.append(sum(_decode(shares[chosen].any(axis=0) | fixed) == text for chosen in sets) / len(sets))
    return Sharing(tuple(decoded))


def _fixed_patterns(side: int) -> Cells:
    """The finder squares, the timing lines, and the format fields, which have few enough values to try them all."""
    fixed = np.zeros((side, side), bool)
    fixed[:9, :9] = fixed[:9, -8:] = fixed[-8:, :9] = fixed[6, :] = fixed[:, 6] = True
    return fixed


def _decode(cells: Cells) -> str | None:
    enlarged = np.pad(cells, 2).repeat(2, axis=0).repeat(2, axis=1)
    return decode_view(Image.fromarray(np.where(enlarged, 0, 255).astype(np.uint8)), exact=True)
