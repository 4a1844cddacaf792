"""Where in a coarse scan the content lies, so that the fine scan can skip the rest."""

import numpy as np
from numpy.typing import NDArray

from hsbox.layers.scan.plan import Place, Raster


def content_region(image: NDArray[np.float64], raster: Raster) -> tuple[Place, Place] | None:
    """Origin and size of the box round the ink, with a cell's margin. Lone dark cells count as noise."""
    ink = np.pad(image > 0.5, 1)
    around = sum(np.roll(ink, (down, right), (0, 1)).astype(int) for down in (-1, 0, 1) for right in (-1, 0, 1))
    rows, columns = np.nonzero((ink & (around > 1))[1:-1, 1:-1])
    if len(rows) == 0:
        return None
    first = np.maximum([columns.min() - 1, rows.min() - 1], 0) * raster.step_mm
    last = np.minimum(np.array([columns.max() + 2, rows.max() + 2]) * raster.step_mm, raster.size_mm)
    (x, y), (width, height) = (first + raster.origin_mm).round(3).tolist(), (last - first).round(3).tolist()
    return (x, y), (width, height)
