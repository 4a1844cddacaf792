"""From a config and a unit's calibration to mirror patterns, wavelengths and duration.

The arithmetic follows the device's own, operation by operation, so that results agree to the last bit.
"""

import math
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from hsbox.formats.nirscan.config import Kind, ScanConfig, Section
from hsbox.formats.nirscan.scan import ADC_SLOTS, Coefficients
from hsbox.formats.nirscan.tables import hadamard_shifts
from hsbox.formats.nirscan.tpl import BlobError

MIRROR_COLUMNS = 854
MAX_PATTERNS = 624
PATTERNS_PER_BLACK = 24
FRAME_S = 1 / 60
FRAMES_PER_REPEAT_LOST = 3
SLOTS_PER_FRAME = 24
EXPOSURE_SLOTS = (1, 2, 4, 8, 24, 48, 96)  # by exposure code

_MAX_SETS = 15


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive patterns that measure some points: a Column section, or one set of a Hadamard section."""

    section: int
    patterns: slice
    points: slice
    lit: NDArray[np.bool_] | None  # (patterns, points) of a Hadamard set; a Column pattern lights its own point


@dataclass(frozen=True, eq=False)
class Layout:
    """The points and patterns of a config, in the device's order."""

    wavelengths_nm: NDArray[np.float64]
    columns: NDArray[np.int64]  # the centre of each point
    point_sections: NDArray[np.int64]
    pattern_sections: NDArray[np.int64]
    blocks: tuple[Block, ...]

    @property
    def pattern_count(self) -> int:
        return len(self.pattern_sections)


@lru_cache(maxsize=64)
def layout_of(sections: tuple[Section, ...], coefficients: Coefficients) -> Layout:
    """Lay out sections on a unit with these wavelength coefficients. The result is shared: do not change it."""
    if not all(s.points for s in sections) or sum(s.points for s in sections) > ADC_SLOTS:
        raise BlobError("The scan config has a section with no points, or more points than the device holds.")
    columns: list[int] = []
    blocks: list[Block] = []
    for number, section in enumerate(sections):
        own = _columns(section, coefficients)
        first_pattern = blocks[-1].patterns.stop if blocks else 0
        blocks += _blocks(number, section, own, first_pattern, len(columns))
        columns += own
    point_sections = np.repeat(np.arange(len(sections)), [s.points for s in sections])
    centres = np.array(columns) - np.array([0.0 if s.width_px % 2 else 0.5 for s in sections])[point_sections]
    wavelengths = column_nm(centres, coefficients)
    wavelengths.flags.writeable = False
    pattern_sections = np.repeat([b.section for b in blocks], [b.patterns.stop - b.patterns.start for b in blocks])
    return Layout(wavelengths, np.array(columns), point_sections, pattern_sections, tuple(blocks))


def column_nm(columns: NDArray[np.float64], coefficients: Coefficients) -> NDArray[np.float64]:
    c0, c1, c2 = coefficients
    return c2 * columns * columns + c1 * columns + c0


def frame_count(config: ScanConfig, layout: Layout) -> int:
    """Video frames that one repeat spends on patterns."""
    if not config.slew:
        return layout.pattern_count // SLOTS_PER_FRAME + 1
    slots = np.array([EXPOSURE_SLOTS[s.exposure] for s in config.sections])[layout.pattern_sections]
    return math.ceil(int(slots.sum()) / SLOTS_PER_FRAME)


def measuring_seconds(frames: int, repeats: int) -> float:
    """How long the device streams patterns for one scan."""
    return repeats * (frames + FRAMES_PER_REPEAT_LOST) * FRAME_S


def black_samples(length: int, first: int, period: int) -> NDArray[np.bool_]:
    """Which raw samples were taken with every mirror off."""
    index = np.arange(length)
    return (index >= first) & ((index - first) % period == 0) if period else np.zeros(length, bool)


def _nm_to_column(nm: int, coefficients: Coefficients) -> float:
    c0, c1, c2 = coefficients
    roots = []
    if c2 == 0 and c1 != 0:
        roots = [(nm - c0) / c1]
    elif c2 != 0 and (square := c1 * c1 - 4 * c2 * (c0 - nm)) >= 0:
        roots = [(-c1 + sign * math.sqrt(square)) / (2 * c2) for sign in (1, -1)]
    for root in roots:
        if 0 <= root <= MIRROR_COLUMNS - 1:
            return root
    raise BlobError(f"{nm} nm is outside the range that the unit's calibration covers.")


def _columns(section: Section, coefficients: Coefficients) -> list[int]:
    position, end = (_nm_to_column(nm, coefficients) for nm in (section.start_nm, section.end_nm))
    step = (end - position) / (section.points - 1) if section.points > 1 else 0.0
    columns = []
    for _ in range(section.points):
        columns.append(int(position))
        position += step
    return columns


def _blocks(number: int, section: Section, columns: list[int], first_pattern: int, first_point: int) -> list[Block]:
    count, end = len(columns), first_point + len(columns)
    if section.kind is Kind.COLUMN:
        return [Block(number, slice(first_pattern, first_pattern + count), slice(first_point, end), None)]
    sets = _set_count(columns, section.width_px)
    blocks = []
    for first in range(sets):
        lit = _hadamard_matrix(len(columns[first::sets]))
        patterns = slice(first_pattern, first_pattern + len(lit))
        blocks.append(Block(number, patterns, slice(first_point + first, end, sets), lit))
        first_pattern = patterns.stop
    return blocks


def _set_count(columns: list[int], width_px: int) -> int:
    """The fewest interleaved sets whose points stay two columns apart. The device does not check the last pair."""
    for sets in range(1, min(_MAX_SETS, len(columns) - 2) + 1):
        if all(abs(a - b) - width_px >= 2 for a, b in zip(columns, columns[sets:-1], strict=False)):
            return sets
    raise BlobError("The points of a Hadamard section are too few or too close together.")


@cache
def _hadamard_matrix(points: int) -> NDArray[np.bool_]:
    for order, shifts in hadamard_shifts().items():
        if order >= points:
            index = np.arange(order)
            return np.isin((index[:, None] + shifts[:points]) % order, index**2 % order)
    raise BlobError(f"A Hadamard set of {points} points is more than the device can do.")
