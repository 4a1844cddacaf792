"""One linear picture from the sensor, and the camera mode that it was taken in."""

from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from hsbox.physics.mask import Floats

# "raw": from the camera or a DNG, as fractions of full scale, less the sensor's nominal black level.
# "picture": from a PNG or TIFF, as fractions of 65536, with an unknown black level.
# "array": already dark-subtracted and in the calibration's units.
FrameKind = Literal["raw", "picture", "array"]


class CameraMode(msgspec.Struct, frozen=True):
    """All that decides which point of the mask, and which colour filter, a pixel sees. None means unknown."""

    width: int
    height: int
    pattern: str | None = None  # "mono", or a Bayer order such as "BGGR"
    sensor: str | None = None
    bit_depth: int | None = None
    flips: str | None = None

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def differences(self, other: "CameraMode") -> list[str]:
        """Each field that both modes know and disagree on, as "name ours, not theirs"."""
        pairs = ((name, getattr(self, name), getattr(other, name)) for name in self.__struct_fields__)
        return [
            f"{name.replace('_', ' ')} {ours}, not {theirs}"
            for name, ours, theirs in pairs
            if ours is not None and theirs is not None and ours != theirs
        ]

    def __str__(self) -> str:
        parts = (self.sensor, f"{self.width}x{self.height}", self.pattern, self.bit_depth and f"{self.bit_depth}-bit")
        return " ".join(part for part in parts if part)


@dataclass(frozen=True, eq=False)
class Frame:
    """Linear pixel values, (rows, columns). `exposure_s` is exposure time times analogue gain, where known."""

    values: Floats
    saturated: NDArray[np.bool_]
    mode: CameraMode
    kind: FrameKind
    exposure_s: float | None = None


def raw_frame(
    counts: NDArray[np.uint16], black: Floats, white: int, mode: CameraMode, exposure_s: float | None
) -> Frame:
    """A frame from a sensor's counts, its 2 x 2 black levels and its largest count."""
    values = counts.astype(np.float32)
    for (row, column), level in np.ndenumerate(black):
        values[row::2, column::2] -= level
    values /= 2 ** white.bit_length()
    # Sensors clip a little below their largest count, and bend just before that.
    return Frame(values, counts >= 0.98 * white, mode, "raw", exposure_s)


def thumbnail(values: Floats, longest: int) -> Floats:
    """Block means with at most `longest` on a side. Blocks are even, so each holds every Bayer colour equally."""
    side = 2 * -(-max(values.shape) // (2 * longest))
    down, across = min(side, values.shape[0]), min(side, values.shape[1])
    rows, columns = values.shape[0] // down, values.shape[1] // across
    strips = values[: rows * down, : columns * across].reshape(rows, down, -1).mean(axis=1)
    means: Floats = strips.reshape(rows, columns, across).mean(axis=2)
    return means
