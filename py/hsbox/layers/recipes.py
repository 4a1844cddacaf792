"""Ways to spend the light: families of configs that see the same bands for shorter or longer."""

import math
from dataclasses import dataclass

from hsbox.formats.nirscan.config import EXPOSURES_US, Kind, ScanConfig, Section, paper_config
from hsbox.formats.nirscan.patterns import PATTERNS_PER_BLACK, frame_count, layout_of, measuring_seconds
from hsbox.physics.detector import adc_readings

_TYPICAL_UNIT = (1780.0, -0.93, -0.00024)  # only to count patterns; the probe measures the real unit
_SCAN_OVERHEAD_S = 0.1  # sensors, pipeline and commands
_WIDE_POINTS, _WIDE_COLUMNS = 7, 52  # each pattern of the order-7 matrix then lights over half of the band
# (exposure code, passes over the band, dark patterns, repeats). Each fills its frames; none lasts over 2.1 s.
_WIDE_STEPS = (
    (1, 1, 5, 1),
    (2, 1, 5, 1),
    (3, 1, 5, 1),
    (3, 2, 10, 1),
    (4, 1, 8, 1),
    (4, 2, 10, 1),
    (4, 2, 20, 1),
    (5, 2, 14, 1),
    (5, 2, 14, 2),
)
_FULL_DARK_PATTERNS = 48  # on each side


@dataclass(frozen=True)
class Recipe:
    config: ScanConfig
    dark_sections: tuple[int, ...] = ()

    @property
    def seconds(self) -> float:
        """The expected length of one scan."""
        frames = frame_count(self.config, layout_of(self.config.sections, _TYPICAL_UNIT))
        return measuring_seconds(frames, self.config.repeats) + _SCAN_OVERHEAD_S

    @property
    def relative_noise(self) -> float:
        """Noise of one scan's brightness, for comparison with other recipes, if noise is white."""
        sections = self.config.sections
        patterns = layout_of(sections, _TYPICAL_UNIT).pattern_count
        dark = sum(sections[number].points for number in self.dark_sections)
        spread = 1 / (patterns - dark) + 1 / (dark or patterns // PATTERNS_PER_BLACK)
        return math.sqrt(spread / self.config.repeats / float(adc_readings(EXPOSURES_US[sections[0].exposure])))


@dataclass(frozen=True)
class Family:
    description: str
    recipes: tuple[Recipe, ...]  # shortest first
    trial: Recipe  # the one that the probe tries

    def plan(self, relative_noise: float, max_seconds: float) -> tuple[Recipe, int]:
        """The quickest recipe and number of scans that are this quiet, or else the quietest that fit in the time."""
        options = []
        for recipe in self.recipes:
            needed = math.ceil((recipe.relative_noise / relative_noise) ** 2) if relative_noise else math.inf
            scans = int(min(max(needed, 1), max_seconds / recipe.seconds + 1e-9))
            if scans:
                noise = max(recipe.relative_noise / math.sqrt(scans), relative_noise)
                options.append((noise, scans * recipe.seconds, recipe, scans))
        return min(options, key=lambda option: option[:2])[2:] if options else (self.recipes[0], 1)


def _dark(points: int, exposure: int) -> Section:
    """Two columns at 900 nm, where the optics pass next to nothing."""
    return Section(Kind.COLUMN, 2, 900, 902, points, exposure)


def _wide_recipe(first_nm: int, last_nm: int, exposure: int, passes: int, darks: int, repeats: int) -> Recipe:
    """Dark patterns stand on both sides of the lit ones, so that a steady drift cancels."""
    lit = Section(Kind.HADAMARD, _WIDE_COLUMNS, first_nm, last_nm, _WIDE_POINTS, exposure)
    ends = darks // (2 * passes)
    outer, inner = _dark(ends, exposure), _dark(darks - ends * passes, exposure)
    sections = (outer, lit, inner) if passes == 1 else (outer, lit, inner, lit, outer)
    return Recipe(ScanConfig("hsbox wide", sections, repeats, slew=True), tuple(range(0, len(sections), 2)))


def _wide(first_nm: int, last_nm: int) -> Family:
    recipes = tuple(_wide_recipe(first_nm, last_nm, *step) for step in _WIDE_STEPS)
    return Family(f"{_WIDE_POINTS} wide bands centred on {first_nm} to {last_nm} nm", recipes, recipes[3])


def _full() -> Family:
    sections = (_dark(_FULL_DARK_PATTERNS, 0), *paper_config().sections, _dark(_FULL_DARK_PATTERNS, 0))
    recipes = tuple(Recipe(ScanConfig("hsbox full", sections, repeats, slew=True), (0, 2)) for repeats in range(1, 8))
    return Family("228 bands with dark patterns", recipes, recipes[0])


PAPER = Recipe(paper_config())
PLAIN = Family("228 bands", tuple(Recipe(paper_config(n)) for n in range(1, 10)), Recipe(paper_config(1)))
FULL = _full()
WIDE = (_wide(985, 1385), _wide(1150, 1530), _wide(1290, 1650))  # the first is where paper passes light
