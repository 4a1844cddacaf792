"""Where a scan measures. A plan is plain data, so it can be checked and costed before anything moves."""

from collections.abc import Iterator

import msgspec

from hsbox.errors import InputError

MAX_POINTS = 250_000  # A4 at 0.5 mm; the cube then takes 228 MB

Place = tuple[float, float]  # mm along the picture's axes: x to the right, y down


class Raster(msgspec.Struct, frozen=True):
    """A grid of cells, each measured at its centre. A cell's number is row * columns + column."""

    origin_mm: Place
    size_mm: Place
    step_mm: float

    def __post_init__(self) -> None:
        if self.points == 0:
            raise InputError(
                f"A step of {self.step_mm:g} mm leaves no point in {self.describe_size()}.",
                "Use a smaller step or a larger region.",
            )
        if self.points > MAX_POINTS:
            raise InputError(
                f"{self.describe_size()} at {self.step_mm:g} mm is {self.points:,} points. "
                f"The limit is {MAX_POINTS:,}.",
                "Use a larger step, or scan the region in parts.",
            )

    @property
    def rows(self) -> int:
        return round(self.size_mm[1] / self.step_mm)

    @property
    def columns(self) -> int:
        return round(self.size_mm[0] / self.step_mm)

    @property
    def points(self) -> int:
        return self.rows * self.columns

    def place(self, cell: int) -> Place:
        row, column = divmod(cell, self.columns)
        return self.origin_mm[0] + (column + 0.5) * self.step_mm, self.origin_mm[1] + (row + 0.5) * self.step_mm

    def serpentine(self) -> Iterator[int]:
        """Every cell: the top row from left to right, the next from right to left, and so on."""
        for row in range(self.rows):
            cells = range(row * self.columns, (row + 1) * self.columns)
            yield from reversed(cells) if row % 2 else cells

    def spread(self, count: int) -> list[int]:
        """Cells scattered over the region, from left to right, with no pattern that writing could line up with."""
        golden = 0.6180339887
        return [
            int((0.5 + n * golden) % 1 * self.rows) * self.columns + int((n + 0.5) / count * self.columns)
            for n in range(count)
        ]

    def cells_across(self, length_mm: float) -> int:
        return max(1, round(length_mm / self.step_mm))

    def describe_size(self) -> str:
        return f"{self.size_mm[0]:g} x {self.size_mm[1]:g} mm"
