"""Developing a shot: one pass writes the cube to disk and keeps what the pictures and plots need."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hsbox.errors import InputError
from hsbox.formats.blocks import DiskArray, gather
from hsbox.formats.cubes import create_cube
from hsbox.job import Job
from hsbox.mask.alignment import Alignment
from hsbox.mask.calibration import Calibration
from hsbox.mask.reconstruct import Method, reconstruct_strips, supported_bands
from hsbox.mask.shot import Shot
from hsbox.mask.white import Region, White, white_of_frame, white_of_region
from hsbox.physics.colour import linear_rgb
from hsbox.physics.mask import WAVELENGTHS_NM, Floats

OVERVIEW_PX = 1024
MAX_POINTS = 12
SPOT_PX = 5  # a point's spectrum is the mean over this many pixels a side
_CONTEXT_PX = 32
_MANY_UNUSABLE = 0.005
_NOTED_DRIFT_PX = 0.2

Point = tuple[int, int]  # x, y in pixels


@dataclass(frozen=True)
class Recipe:
    """How to develop a shot. `white` is a white rectangle in it, or a shot of a white card under the same light."""

    method: Method = "best"
    model: Path | None = None
    white: Region | Shot | None = None
    points: tuple[Point, ...] = ()

    def check(self, shape: tuple[int, ...]) -> None:
        """Refuse points or a rectangle outside a frame of this shape."""
        if len(self.points) > MAX_POINTS:
            raise InputError(f"There are {len(self.points)} points.", f"Give at most {MAX_POINTS}.")
        boxes = [(f"The point {x},{y}", (x, y, 1, 1)) for x, y in self.points]
        boxes += [("The white rectangle", self.white)] if isinstance(self.white, tuple) else []
        for name, (x, y, width, height) in boxes:
            if not (0 <= x < x + width <= shape[1] and 0 <= y < y + height <= shape[0]):
                raise InputError(
                    f"{name} is not inside the frame of {shape[1]}x{shape[0]} pixels.",
                    "Count pixels from the top-left corner, x first, starting at 0.",
                )


@dataclass(frozen=True, eq=False)
class Photo:
    """What is kept of a cube once it is on disk.

    Attributes:
        rgb: linear sRGB at full size; may be memory-mapped.
        overview: every `step`th pixel of the cube, as (bands, rows, columns).
        spectra: one for each of `points`.
    """

    rgb: Floats
    overview: Floats
    step: int
    points: tuple[Point, ...]
    spectra: Floats
    supported: NDArray[np.bool_]
    unusable: NDArray[np.bool_]
    reflectance: bool
    method: str
    alignment: Alignment
    calibration: Calibration
    notes: tuple[str, ...] = ()


def develop(
    shot: Shot, calibration: Calibration, alignment: Alignment, cube_files: Sequence[Path], recipe: Recipe, job: Job
) -> Photo:
    """Reconstruct into each of `cube_files` (.npy or ENVI .hdr). They appear only once they are whole."""
    shape = rows, columns, _ = calibration.cube.values.shape
    recipe.check(shape)
    shot = replace(shot, drift=alignment.drift)
    white = _white(shot, calibration, recipe, job)
    supported = supported_bands(calibration.cube) & (True if white is None else white.lit_bands)
    points = recipe.points or tuple(
        (columns * x // 4, rows * y // 4) for x, y in ((1, 1), (3, 1), (2, 2), (1, 3), (3, 3))
    )
    samples = _Samples(shape, points)
    strips = _strips(shot, calibration, recipe, job, "Reconstructing")

    def colours(cubes: list[DiskArray]) -> Iterator[tuple[slice, Floats]]:
        for first, strip in strips:
            if white is not None:
                white.divide(strip, first, rows)
            # Small pieces, because what is written counts as memory until it is released.
            for start in range(0, len(strip), 32):
                piece = strip[start : start + 32]
                span = slice(first + start, first + start + len(piece))
                for cube in cubes:
                    cube[span] = piece
                samples.add(span.start, piece)
                yield span, linear_rgb(piece)
            del strip, piece

    with contextlib.ExitStack() as files:
        cubes = []
        for path in cube_files:
            path.parent.mkdir(parents=True, exist_ok=True)
            made = create_cube(path, shape, WAVELENGTHS_NM, simulated=calibration.cube.simulated, good_bands=supported)
            cubes.append(files.enter_context(made))
        rgb = gather((rows, columns, 3), np.float32, colours(cubes))
        job.progress("Saving the cube")
    return Photo(
        rgb=rgb,
        overview=samples.overview,
        step=samples.step,
        points=points,
        spectra=samples.spectra(),
        supported=supported,
        unusable=shot.unusable,
        reflectance=white is not None,
        method=recipe.model.name if recipe.model else recipe.method,
        alignment=alignment,
        calibration=calibration,
        notes=_notes(shot, calibration, alignment, white is not None),
    )


class _Samples:
    """The overview and the points' spectra, gathered as the rows go by."""

    def __init__(self, shape: tuple[int, ...], points: Sequence[Point]) -> None:
        self.step = -(-max(shape[:2]) // OVERVIEW_PX)
        self.overview = np.empty((shape[2], -(-shape[0] // self.step), -(-shape[1] // self.step)), np.float32)
        self._spots: dict[Point, list[Floats]] = {point: [] for point in points}
        self._points = points

    def add(self, first: int, rows: Floats) -> None:
        kept, top = rows[-first % self.step :: self.step, :: self.step], -(-first // self.step)
        self.overview[:, top : top + len(kept)] = np.moveaxis(kept, -1, 0)
        reach = SPOT_PX // 2
        for (x, y), parts in self._spots.items():
            spot = rows[max(y - reach - first, 0) : max(y + reach + 1 - first, 0), max(x - reach, 0) : x + reach + 1]
            parts.append(spot.reshape(-1, rows.shape[2]).copy())

    def spectra(self) -> Floats:
        return np.array([np.concatenate(self._spots[point]).mean(axis=0) for point in self._points], np.float32)


def _strips(shot: Shot, calibration: Calibration, recipe: Recipe, job: Job, stage: str) -> Iterator[tuple[int, Floats]]:
    def progress(done: int, total: int) -> None:
        job.checkpoint()
        job.progress(stage, done, total)

    return reconstruct_strips(
        shot.values,
        calibration.cube,
        saturated=shot.unusable,
        drift=shot.drift,
        method=recipe.method,
        model=recipe.model,
        progress=progress,
    )


def _white(shot: Shot, calibration: Calibration, recipe: Recipe, job: Job) -> White | None:
    stage = "Reconstructing the white reference"
    if recipe.white is None:
        return None
    if isinstance(recipe.white, Shot):
        _require_unclipped(recipe.white.unusable)
        return white_of_frame(_strips(recipe.white, calibration, recipe, job, stage), calibration.cube.values.shape)
    x, y, width, height = recipe.white
    _require_unclipped(shot.unusable[y : y + height, x : x + width])
    if recipe.model is None:  # a model of the user's may be tied to the whole of one mask
        left, top = (max(start - _CONTEXT_PX, 0) // 2 * 2 for start in (x, y))
        window = np.s_[top : y + height + _CONTEXT_PX, left : x + width + _CONTEXT_PX]
        shot = Shot(shot.values[window], shot.unusable[window], drift=shot.drift.seen_from(left, top))
        calibration = Calibration(replace(calibration.cube, values=calibration.cube.values[window], saturated=None))
        x, y = x - left, y - top
    return white_of_region(_strips(shot, calibration, recipe, job, stage), (x, y, width, height))


def _require_unclipped(unusable: NDArray[np.bool_]) -> None:
    if unusable.mean() > 0.2:
        raise InputError(f"{unusable.mean():.0%} of the white reference is saturated.", "Use a shorter exposure.")


def _notes(shot: Shot, calibration: Calibration, alignment: Alignment, has_white: bool) -> tuple[str, ...]:
    notes = list(shot.notes)
    if (share := shot.unusable.mean()) > _MANY_UNUSABLE:
        notes.append(f"{share:.1%} of the pixels are saturated; their spectra are filled in from their neighbours.")
    if alignment.shift_px is not None and (drift := np.hypot(*alignment.shift_px)) > _NOTED_DRIFT_PX:
        notes.append(
            f"The mask has drifted by {drift:.2f} pixels, which was allowed for. Calibrate again before it moves more."
        )
    if alignment.verdict == "too dark":
        notes.append("The frame holds little but noise, so the mask's position could not be checked.")
    if alignment.verdict == "unchecked":
        notes.append("The mask's position was not checked.")
    if calibration.info is not None and calibration.info.assumed and not has_white:
        assumed = " and ".join(calibration.info.assumed)
        notes.append(
            f"The calibration assumed {assumed}, which tilts all spectra alike. A white reference undoes that."
        )
    return tuple(notes)
