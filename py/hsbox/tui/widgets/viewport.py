"""How a picture is being looked at. Places are fractions of the picture, so pictures of any size share one view."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

MAX_ZOOM = 64
_SNAP_TO_ONE = 1.15  # a picture that nearly fits is sharper left at its own size


class Window(NamedTuple):
    """The part of a picture in sight, in its own pixels, and the size at which that is drawn."""

    left: float
    top: float
    right: float
    bottom: float
    width: int
    height: int


@dataclass(frozen=True)
class Viewport:
    mirrored: bool = False  # left to right, before turning
    turns: int = 0  # quarter turns clockwise
    zoom: int = 1
    x: float = 0.5  # the cursor, in the picture as shown; a zoomed view follows it
    y: float = 0.5
    cursor: bool = False

    def flipped(self) -> Self:
        return replace(self, mirrored=not self.mirrored, turns=-self.turns % 4, x=1 - self.x)

    def rotated(self) -> Self:
        return replace(self, turns=(self.turns + 1) % 4, x=1 - self.y, y=self.x)

    def zoomed(self, factor: float) -> Self:
        return replace(self, zoom=int(min(max(self.zoom * factor, 1), MAX_ZOOM)))

    def turned_size(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """The columns and rows, as shown, of a stored picture of this shape."""
        return (shape[0], shape[1]) if self.turns % 2 else (shape[1], shape[0])

    def moved(self, right: int, down: int, shape: tuple[int, ...]) -> Self:
        """The cursor, so many pixels further on in a stored picture of this shape."""
        columns, rows = self.turned_size(shape)
        x = (_index(self.x + right / columns, columns) + 0.5) / columns
        y = (_index(self.y + down / rows, rows) + 0.5) / rows
        return replace(self, x=x, y=y, cursor=True)

    def pixel(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """The row and column under the cursor, in a stored picture of this shape."""
        x, y = self.x, self.y
        for _ in range(self.turns):
            x, y = y, 1 - x
        return _index(y, shape[0]), _index(1 - x if self.mirrored else x, shape[1])

    def window(self, columns: int, rows: int, width: int, height: int) -> Window:
        """Where a picture, already turned, lies in a space of `width` by `height` pixels."""
        scale = min(width / columns, height / rows)
        scale = (1.0 if 1 < scale < _SNAP_TO_ONE else scale) * self.zoom
        across, down = min(columns, width / scale), min(rows, height / scale)
        left = min(max(self.x * columns - across / 2, 0), columns - across)
        top = min(max(self.y * rows - down / 2, 0), rows - down)
        right, bottom = min(left + across, columns), min(top + down, rows)
        return Window(left, top, right, bottom, max(1, round(across * scale)), max(1, round(down * scale)))


def _index(fraction: float, count: int) -> int:
    return min(max(int(fraction * count), 0), count - 1)
