"""Pictures: plain, or with millimetre axes and a colour bar."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from hsbox.files import replacing
from hsbox.formats.variables import VERSION, VERSION_NAME
from hsbox.report.canvas import LEFT, WIDTH, Canvas
from hsbox.report.colours import colourise, to_bytes

_LARGEST = (WIDTH - LEFT - 88, 600)
_LEAST_SIDE = 48  # so that a line scan can be seen


def plain(values: NDArray[Any]) -> Image.Image:
    """One grey pixel for each value, 0 as black and 1 as white."""
    return Image.fromarray(to_bytes(values))


def picture(
    values: NDArray[Any],
    *,
    step_mm: float | None,
    title: str,
    note: str = "",
    simulated: bool = False,
    legend: tuple[str, str] = ("paper", "ink"),
) -> Image.Image:
    """Draw (rows, columns) values from 0 to 1, or (rows, columns, 3) RGB bytes. Pixels are enlarged, not smoothed."""
    rows, columns = values.shape[:2]
    zoom = min(_LARGEST[0] / columns, _LARGEST[1] / rows)
    size = (max(round(columns * zoom), _LEAST_SIDE), max(round(rows * zoom), _LEAST_SIDE))
    canvas = Canvas(size, title, note, simulated, left=LEFT + (_LARGEST[0] - size[0]) // 2)
    source = Image.fromarray(values if values.ndim == 3 else colourise(values))
    resampling = Image.Resampling.NEAREST if zoom >= 1 else Image.Resampling.BOX
    canvas.image.paste(source.resize(size, resampling), (canvas.left, canvas.top))
    unit, step = ("pixels", 1.0) if step_mm is None else ("mm", step_mm)
    canvas.axis("x", (0, columns * step), f"x ({unit})", whole=step_mm is None)
    canvas.axis("y", (rows * step, 0), f"y ({unit})", whole=step_mm is None)
    if values.ndim == 2:
        _colour_bar(canvas, legend)
    return canvas.image


def save_png(
    path: Path,
    image: Image.Image,
    *,
    simulated: bool = False,
    step_mm: float | None = None,
    note: str = "",
    content_found: bool | None = None,
) -> None:
    """Write a PNG whose text fields say what it is, for `read_picture` and for image viewers."""
    fields = {
        VERSION_NAME: VERSION,
        "simulated": int(simulated),
        "step_mm": step_mm,
        "content_found": None if content_found is None else int(content_found),
        "Description": ("SIMULATED. " * simulated + note).strip() or None,
    }
    info = PngInfo()
    for name, value in fields.items():
        if value is not None:
            info.add_text(name, str(value))
    with replacing(path) as partial:
        image.save(partial, "PNG", pnginfo=info, compress_level=2)


def _colour_bar(canvas: Canvas, legend: tuple[str, str]) -> None:
    x, top, bottom = canvas.right + 44, canvas.top + 20, canvas.bottom - 20
    ramp = np.repeat(np.linspace(1, 0, bottom - top)[:, None], 14, axis=1)
    canvas.image.paste(Image.fromarray(colourise(ramp)), (x - 7, top))
    canvas.text(x, top - 6, legend[1], "ms", 14)
    canvas.text(x, bottom + 3, legend[0], "ma", 14)
