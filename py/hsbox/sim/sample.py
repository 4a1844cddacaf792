"""What lies on the virtual bed: a stack of layers with ink inside. Lengths are mm from its top-left corner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from hsbox.errors import InputError
from hsbox.physics import materials
from hsbox.physics.lettering import text_ink
from hsbox.physics.spot import cell_centres

MAX_LAYERS = 1000

_FINEST_PX_MM = 0.1
_MAX_PIXELS = 4_000_000  # larger samples are drawn more coarsely

Point = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Sample:
    """Maps with `px_mm` to a pixel. Beyond them the stack goes on blank, as thick as at the nearest edge."""

    coverage: NDArray[np.float32]  # the share of each pixel with ink on any page
    passes: NDArray[np.float32]  # the share of light that all the ink lets through
    layers: NDArray[np.int16]
    px_mm: float
    material: materials.Material

    def with_hole(self, centre_mm: Point, diameter_mm: float) -> Self:
        """Punched through every layer."""
        x, y = self._grid()
        return self._cut(np.hypot(x - centre_mm[0], y - centre_mm[1]) < diameter_mm / 2)

    def with_edge(self, x_mm: float) -> Self:
        """Cut off to the right of `x_mm`."""
        return self._cut(np.broadcast_to(self._grid()[0] > x_mm, self.layers.shape))

    def with_fold(self, start_mm: Point, end_mm: Point, width_mm: float = 2.0, layers: int = 2) -> Self:
        """A straight strip with more layers, such as a pleat."""
        start, end = np.array(start_mm, float), np.array(end_mm, float)
        dx, dy = (end - start) * width_mm / 2 / np.linalg.norm(end - start)
        side = np.array([-dy, dx])
        return self.with_flap([(x, y) for x, y in (start + side, end + side, end - side, start - side)], layers)

    def with_flap(self, corners_mm: Sequence[Point], layers: int = 1) -> Self:
        """A polygon with more layers or, if negative, fewer."""
        outline = Image.new("1", self.layers.shape[::-1])
        ImageDraw.Draw(outline).polygon([(x / self.px_mm, y / self.px_mm) for x, y in corners_mm], fill=1)
        changed = np.asarray(outline) & (self.layers > 0)
        return replace(self, layers=np.maximum(self.layers + layers * changed, 0).astype(np.int16))

    def _grid(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        rows, cols = self.layers.shape
        return cell_centres(cols, self.px_mm)[None], cell_centres(rows, self.px_mm)[:, None]

    def _cut(self, gone: NDArray[np.bool_]) -> Self:
        passes = np.where(gone, np.float32(1), self.passes)
        return replace(self, coverage=self.coverage * ~gone, passes=passes, layers=self.layers * ~gone)


def pages_sample(
    coverages: Sequence[ArrayLike],
    size_mm: Point,
    misalignment_mm: float = 0.0,
    seed: int = 0,
    *,
    layers: int = 15,
    material: str = "paper",
    ink: str = "toner",
) -> Sample:
    """A stack with several inked pages (ink = 1), each shifted by up to `misalignment_mm` in x and y."""
    if not 0 <= layers <= MAX_LAYERS:
        raise InputError(f"A sample cannot have {layers} layers.", f"Give 0 to {MAX_LAYERS}.")
    px_mm = _pixel_mm(size_mm)
    shape = max(round(size_mm[1] / px_mm), 1), max(round(size_mm[0] / px_mm), 1)
    shifts = np.random.default_rng(seed).uniform(-1, 1, (len(coverages), 2)) * misalignment_mm / px_mm
    bare, passes = np.ones(shape, np.float32), np.ones(shape, np.float32)
    for coverage, shift in zip(coverages, shifts, strict=True):
        page = _lay_page(coverage, shape, shift)
        bare *= 1 - page
        passes *= materials.ink_passes([page], ink)
    return Sample(1 - bare, passes, np.full(shape, layers, np.int16), px_mm, materials.material(material))


def image_sample(
    coverage: ArrayLike, size_mm: Point, *, layers: int = 15, material: str = "paper", ink: str = "toner"
) -> Sample:
    """A stack with one picture inside (ink = 1), stretched to the size."""
    return pages_sample([coverage], size_mm, layers=layers, material=material, ink=ink)


def text_sample(
    text: str,
    size_mm: Point,
    font: str | Path | None = None,
    *,
    layers: int = 15,
    material: str = "paper",
    ink: str = "toner",
) -> Sample:
    """A stack with text inside that fills the size; bold, unless another font is given."""
    coverage = text_ink(text, size_mm, _pixel_mm(size_mm), font)
    return image_sample(coverage, size_mm, layers=layers, material=material, ink=ink)


def blank_sample(size_mm: Point, *, layers: int = 15, material: str = "paper") -> Sample:
    """A stack with no ink. With no layers, the open beam."""
    return pages_sample([], size_mm, layers=layers, material=material)


def _pixel_mm(size_mm: Point) -> float:
    return max(_FINEST_PX_MM, float(np.sqrt(size_mm[0] * size_mm[1] / _MAX_PIXELS)))


def _lay_page(coverage: ArrayLike, shape: tuple[int, int], shift_px: NDArray[np.float64]) -> NDArray[np.float32]:
    values = np.asarray(coverage, np.float32)
    if values.ndim != 2 or not values.size or not np.isfinite(values).all():
        raise InputError("The ink map is not a picture.", "Give a two-dimensional array of numbers from 0 to 1.")
    # BOX keeps the edges of large cells sharp, and averages fine detail.
    page = Image.fromarray(np.clip(values, 0, 1)).resize(shape[::-1], Image.Resampling.BOX)
    if shift_px.any():
        move = (1, 0, -shift_px[0], 0, 1, -shift_px[1])
        page = page.transform(page.size, Image.Transform.AFFINE, move, Image.Resampling.BILINEAR)
    return np.asarray(page, np.float32)
