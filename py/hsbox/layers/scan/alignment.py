"""Finding a plotter's axes and backlash by scanning a printed letter F, which looks different every way round."""

import itertools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hsbox.config import AxesConfig
from hsbox.errors import SafetyError
from hsbox.formats.pdf import true_size_pdf
from hsbox.layers.scan.head import Head
from hsbox.layers.scan.plan import Place, Raster
from hsbox.layers.scan.stage import to_machine, to_picture

FIELD_MM = 40.0  # the side of the square that is scanned
_STEP_MM = 2.0
_STROKES = ((-9, -13, 4, 26), (-9, -13, 18, 4), (-9, -2, 13, 4))  # left, top, width and height from the centre
_CROSSINGS = ((-7.0, 8.0), (3.0, -11.0))  # on the stem and on the top bar, with bare paper to both sides
_CROSSING_MM = np.arange(-5.5, 5.6, 0.25)
_MAX_OFFSET_MM = 5
_MIN_LIKENESS, _MIN_LEAD = 0.75, 0.08
_MIN_BACKLASH_MM = 0.04


def target_ink(x: NDArray[np.float64], y: NDArray[np.float64], softness_mm: float) -> NDArray[np.float64]:
    """The target's ink at these offsets from its centre, with edges `softness_mm` wide."""
    inside = [np.minimum(w / 2 - abs(x - left - w / 2), h / 2 - abs(y - top - h / 2)) for left, top, w, h in _STROKES]
    ink: NDArray[np.float64] = np.clip(np.max(inside, axis=0) / softness_mm + 0.5, 0, 1)
    return ink


def print_target(path: Path) -> None:
    with true_size_pdf(path, title="hsbox setup target") as pdf:
        x, y = pdf.width_mm / 2, 90.0
        pdf.text(20, 25, "hsbox setup target", size=14, bold=True)
        pdf.text(
            20, 33, "Print on a laser printer or with pigment ink. Cover the letter with two or three blank sheets."
        )
        pdf.text(20, 38, "Lay it upright as you face the plotter, with the middle of the marked square under the head.")
        pdf.boxes([(x + left, y + top, width, height) for left, top, width, height in _STROKES])
        pdf.marks(x - FIELD_MM / 2, y - FIELD_MM / 2, FIELD_MM, FIELD_MM)
        pdf.ruler(x - 50, 140)


def field_around(centre: Place) -> Raster:
    return Raster((centre[0] - FIELD_MM / 2, centre[1] - FIELD_MM / 2), (FIELD_MM, FIELD_MM), _STEP_MM)


def find_axes(head: Head, centre: Place) -> tuple[AxesConfig, Place]:
    """Scan the field. Return the axes that show the F upright, and its offset from `centre` along those axes."""
    raster = field_around(centre)
    places = [raster.place(cell) for cell in raster.serpentine()]
    darkness = -_levels(head, places, "Scanning the target")
    seen = np.isfinite(darkness)
    on_machine = [to_machine(head.stage.axes, x - centre[0], y - centre[1]) for x, y in np.array(places)[seen]]
    offsets = list(itertools.product(np.arange(-_MAX_OFFSET_MM, _MAX_OFFSET_MM + 0.1, 0.5).tolist(), repeat=2))
    fits = []
    for swap, flip_x, flip_y in itertools.product((False, True), repeat=3):
        axes = AxesConfig(swap=swap, flip_x=flip_x, flip_y=flip_y)
        x, y = np.array([to_picture(axes, *point) for point in on_machine]).reshape(-1, 2).T
        likeness = [_correlation(target_ink(x - dx, y - dy, _STEP_MM), darkness[seen]) for dx, dy in offsets]
        fits.append((max(likeness), axes, offsets[int(np.argmax(likeness))]))
    (best, axes, (dx, dy)), (second, _, _) = sorted(fits, key=lambda fit: -fit[0])[:2]
    if best < _MIN_LIKENESS or best - second < _MIN_LEAD:
        raise SafetyError(
            "The scan does not show the target's letter F.",
            f"Centre it under the head to within {_MAX_OFFSET_MM} mm, under a few sheets, and print it with toner.",
        )
    return axes, (dx, dy)


def find_backlash(head: Head, target: Place) -> Place:
    """Cross a stroke both ways along each axis: the head lags, so the stroke seems to lie later each time."""
    found = []
    for axis, crossing in enumerate(_CROSSINGS):
        places = np.tile(np.add(target, crossing), (len(_CROSSING_MM), 1))
        places[:, axis] += _CROSSING_MM
        there = [(x, y) for x, y in places.tolist()]
        levels = _levels(head, there + there[::-1], f"Measuring backlash in {'xy'[axis]}")
        backlash = _middle(levels[: len(there)]) - _middle(levels[len(there) :][::-1])
        found.append(round(backlash, 2) if backlash > _MIN_BACKLASH_MM else 0.0)
    return found[0], found[1]


def _levels(head: Head, places: list[Place], stage: str) -> NDArray[np.float64]:
    levels = []
    for done, place in enumerate(places):
        head.job.progress(stage, done, len(places))
        levels.append(head.levels([place], head.acquisition.scans_per_point).mean())
    return np.array(levels)


def _middle(levels: NDArray[np.float64]) -> float:
    """The centre of the dark stretch. Only its darker half counts, so that paper texture has little say."""
    darkness = np.nan_to_num(np.clip((np.nanmax(levels) + np.nanmin(levels)) / 2 - levels, 0, None))
    return float(darkness @ _CROSSING_MM / darkness.sum())


def _correlation(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if len(first) > 2 and first.std() and second.std() else 0.0
