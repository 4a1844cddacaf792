"""The pages that print a mask: random dots of pure cyan, magenta and yellow, a page for each pass of the film."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.formats.pdf import Pdf, true_size_pdf
from hsbox.mask.datasheets import MAX_PRINTED_INKS
from hsbox.physics.mask import PAPER_DENSITY, PAPER_DROP_PX, PAPER_LAYERS, print_layer

SLOTS = ("cyan", "magenta", "yellow")
DOTS_PER_MM = 600 / 25.4  # finer detail would be averaged into tints by most drivers
MAX_SIZE_MM = (120.0, 80.0)
DROP_RANGE_UM = (40.0, 500.0)
MAX_PASSES = 24
# Drops over an average point of the paper's mask, and the most that film takes of one ink in a pass before it pools.
PAPER_COVER = PAPER_LAYERS * (1 - math.exp(-PAPER_DENSITY * math.pi * PAPER_DROP_PX**2 / 4))
_MAX_TINT = 0.4
_LEFT_MM, _MASK_TOP_MM, _LIST_TOP_MM = 20.0, 82.0, 190.0

_INSTRUCTIONS = (
    "Use inkjet transparency film, coated side towards the head. Print one page at a time, at 100 %, in colour, at the "
    "best quality, with colour management and enhancement off.",
    "Let the film dry for ten minutes, then feed the same sheet again, the same way round, for the next page. "
    "Passes need not line up: the dots are random.",
    "Each pass adds a line to the list below, which names the ink that must be in each cartridge. After changing an "
    "ink, print solid colour on paper until the old one is gone.",
    "Cut at the marks and mount the mask flat, ink towards the relay lens. Keep the swatches: the "
    "LED calibration needs their transmittance. Then run: hsbox mask focus",
)


@dataclass(frozen=True)
class Pass:
    """The inks in the cyan, magenta and yellow cartridges, in that order, and the share of film that each covers."""

    inks: tuple[str, ...]
    tint: float
    first_of_load: bool

    def __str__(self) -> str:
        if self.inks == SLOTS:
            return "the printer's own cyan, magenta and yellow"
        return "; ".join(f"{ink} in {slot}" for ink, slot in zip(self.inks, SLOTS, strict=False))


def plan_passes(inks: Sequence[str] = SLOTS, cover: float = PAPER_COVER) -> list[Pass]:
    """The fewest passes that lay `cover` drops over an average point, three inks at a time.

    The black cartridge is not used, because a printer's driver decides for itself when to.
    """
    if not 1 <= len(inks) <= MAX_PRINTED_INKS:
        raise InputError(f"A mask cannot have {len(inks)} inks.", f"Use 1 to {MAX_PRINTED_INKS}.")
    if not 0 < cover <= 20:
        raise InputError(f"A cover of {cover:g} drops will not do.", "Use up to 20; the paper's mask has 4.5.")
    repeats = math.ceil(cover / len(inks) / _MAX_TINT)
    loads = [tuple(inks[first : first + len(SLOTS)]) for first in range(0, len(inks), len(SLOTS))]
    if repeats * len(loads) > MAX_PASSES:
        raise InputError(f"That mask needs over {MAX_PASSES} passes.", "Lower --cover.")
    return [Pass(load, cover / len(inks) / repeats, repeat == 0) for load in loads for repeat in range(repeats)]


def pass_bitmap(step: Pass, shape: tuple[int, int], drop_px: float, rng: np.random.Generator) -> NDArray[np.uint8]:
    """RGB pixels in which each ink is on or off. No pixel has all three, which a driver would print with black."""
    density = -math.log(1 - step.tint) / (math.pi * drop_px**2 / 4)
    inked = np.zeros((*shape, len(SLOTS)), np.bool_)
    for slot in range(len(step.inks)):
        inked[..., slot] = print_layer(shape, density, drop_px, rng)
    rows, columns = np.nonzero(inked[..., 0] & inked[..., 1] & inked[..., 2])
    inked[rows, columns, rng.integers(len(SLOTS), size=len(rows))] = False
    return (~inked).astype(np.uint8) * np.uint8(255)


def write_mask_pdf(
    path: Path,
    passes: Sequence[Pass],
    *,
    size_mm: tuple[float, float] = (45.0, 35.0),
    drop_um: float = 60.0,
    seed: int = 0,
    paper: str = "a4",
) -> None:
    """A page for each pass, at true size. All pages land on one sheet, so each keeps its words to its own line."""
    if not all(5 <= side <= limit for side, limit in zip(size_mm, MAX_SIZE_MM, strict=True)):
        raise InputError(
            "A mask of {:g}x{:g} mm will not do.".format(*size_mm), "Use 5x5 to {:g}x{:g}.".format(*MAX_SIZE_MM)
        )
    if not DROP_RANGE_UM[0] <= drop_um <= DROP_RANGE_UM[1]:
        raise InputError(f"A drop of {drop_um:g} um will not do.", "Use {:g} to {:g}.".format(*DROP_RANGE_UM))
    rng = np.random.default_rng(seed)
    shape = round(size_mm[1] * DOTS_PER_MM), round(size_mm[0] * DOTS_PER_MM)
    swatches = 0
    with true_size_pdf(path, "hsbox mask", paper) as pdf:
        for index, step in enumerate(passes):
            if index:
                pdf.next_page()
            else:
                _front_matter(pdf, size_mm, drop_um, len(passes))
            pdf.bitmap(
                pass_bitmap(step, shape, drop_um / 1000 * DOTS_PER_MM, rng), _LEFT_MM + 8, _MASK_TOP_MM, *size_mm
            )
            words = textwrap.shorten(f"Pass {index + 1} of {len(passes)}: {step}", 135, placeholder="...")
            pdf.text(_LEFT_MM, _LIST_TOP_MM + 3.2 * index, words, 7.5)
            for slot, ink in enumerate(step.inks if step.first_of_load else ()):
                _swatch(pdf, swatches, slot, ink)
                swatches += 1


def _front_matter(pdf: Pdf, size_mm: tuple[float, float], drop_um: float, passes: int) -> None:
    title = f"hsbox mask: {size_mm[0]:g} x {size_mm[1]:g} mm, {drop_um:g} \N{MICRO SIGN}m drops, {passes} passes"
    pdf.text(_LEFT_MM, 22, title, 13, bold=True)
    y = 31.0
    for number, instruction in enumerate(_INSTRUCTIONS, 1):
        pdf.text(_LEFT_MM, y, f"{number}.")
        for line in textwrap.wrap(instruction, 112):
            pdf.text(_LEFT_MM + 5, y, line)
            y += 4.2
        y += 1.2
    pdf.marks(_LEFT_MM + 8, _MASK_TOP_MM, *size_mm)
    pdf.ruler(_LEFT_MM, _LIST_TOP_MM - 17)


def _swatch(pdf: Pdf, index: int, slot: int, ink: str) -> None:
    x, y = 158 + 19 * (index % 2), _MASK_TOP_MM - 4 + 17.5 * (index // 2)
    pdf.boxes([(x, y, 16, 12)], (float(slot != 0), float(slot != 1), float(slot != 2)))
    pdf.text(x, y + 14.8, ink[:18], 5.5)
