"""The plotter's bed from above, with the region to scan and the head."""

from typing import NamedTuple

from textual.content import Content
from textual.widget import Widget

from hsbox.layers.scan.plan import Place
from hsbox.tui.words import cell_line, line, lines


class Bed(NamedTuple):
    """All in mm, x to the right and y down."""

    corner: Place
    size: Place
    region: tuple[Place, Place]  # the corners a and b
    head: Place | None


class BedMap(Widget):
    def __init__(self) -> None:
        super().__init__(id="bed", classes="panel")
        self._bed: Bed | None = None

    def show(self, bed: Bed, title: str) -> None:
        if bed != self._bed or title != self.border_title:
            self._bed, self.border_title = bed, Content(title)
            self.refresh()

    def render(self) -> Content:
        bed, (width, height) = self._bed, self.size
        if bed is None or not width or not height:
            return Content()
        scale = min(width / bed.size[0], 2 * height / bed.size[1])  # a cell is twice as tall as it is wide
        columns, rows = max(1, round(bed.size[0] * scale)), max(1, round(bed.size[1] * scale / 2))

        def cell(x: float, y: float) -> tuple[int, int]:
            column, row = int((x - bed.corner[0]) * scale), int((y - bed.corner[1]) * scale / 2)
            return min(max(column, 0), columns - 1), min(max(row, 0), rows - 1)

        grid = [[(" " if column % 2 else "·", "$rule") for column in range(columns)] for _ in range(rows)]
        corners = [cell(*corner) for corner in bed.region]
        (left, right), (top, bottom) = (sorted(pair) for pair in zip(*corners, strict=True))
        for row in range(top, bottom + 1):
            grid[row][left : right + 1] = [("▒", "$curve")] * (right + 1 - left)
        for name, (column, row) in zip("ab", corners, strict=True):
            grid[row][column] = (name, "$page on $chosen")
        if bed.head is not None:
            column, row = cell(*bed.head)
            grid[row][column] = ("+", "$strong on $alarm")
        margin = " " * ((width - columns) // 2)
        return lines([*[""] * ((height - rows) // 2), *(line(margin, cell_line(row)) for row in grid)])
