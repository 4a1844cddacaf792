"""A small filled graph in half blocks, with labelled ends."""

import bisect
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from textual.content import Content
from textual.widget import Widget

from hsbox.tui.words import cell_line, line, lines

_LABEL_CELLS = 6
_INKS = ("$page", "$bar", "$chosen", "$key")
_EMPTY, _FILL, _CURVE, _MARK = range(4)


@dataclass(frozen=True)
class Graph:
    """`values` at each of `places`. Those whose index is in `marked` stand out."""

    title: str
    places: Sequence[float]
    values: Sequence[float]
    unit: str = ""
    marked: Collection[int] = ()


class Plot(Widget):
    def __init__(self, title: str, note: str, *, id: str) -> None:
        super().__init__(id=id, classes="panel")
        self.graph: Graph | None = None
        self.border_title = Content(title)
        self._title = title
        self._note = note

    def show(self, graph: Graph | None) -> None:
        if graph != self.graph:
            self.graph = graph
            self.border_title = Content(graph.title if graph else self._title)
            self.refresh()

    def render(self) -> Content:
        graph, width, height = self.graph, self.size.width - _LABEL_CELLS - 1, self.size.height - 1
        if graph is None or width < 2 or height < 1:
            return line((self._note, "$quiet"))
        if not any(map(math.isfinite, graph.values)):
            return line(("Nothing was measured here.", "$quiet"))
        columns = _columns(graph, width)
        low, high = min(0.0, min(columns)[0]), max(0.0, max(columns)[0])
        span = (high - low) or 1.0
        levels = [round((value - low) / span * (2 * height - 1)) for value, _ in columns]  # in half cells
        zero = round(-low / span * (2 * height - 1))
        pixels = [
            _pixels(level, before, zero, marked, 2 * height)
            for level, before, (_, marked) in zip(levels, [levels[0], *levels], columns, strict=False)
        ]
        labels = {height - 1: _short(high), 0: _short(low)}
        rows = [
            line((labels.get(row, "").rjust(_LABEL_CELLS), "$quiet"), ("│", "$rule"), _row(pixels, row))
            for row in reversed(range(height))
        ]
        first, last = f"{min(graph.places):.0f}", f"{max(graph.places):.0f} {graph.unit}".rstrip()
        rule = "─" * (width - len(first) - len(last) - 2)
        axis = line(" " * _LABEL_CELLS, ("└", "$rule"), (first, "$quiet"), (f" {rule} ", "$rule"), (last, "$quiet"))
        return lines([*rows, axis])


def _columns(graph: Graph, width: int) -> list[tuple[float, bool]]:
    """The mean of the values in each column, and whether one of them is marked. Gaps are bridged by a line."""
    first, span = min(graph.places), (max(graph.places) - min(graph.places)) or 1.0
    values: dict[int, list[float]] = {}
    marked = set()
    for index, (place, value) in enumerate(zip(graph.places, graph.values, strict=True)):
        column = round((place - first) / span * (width - 1))
        if math.isfinite(value):
            values.setdefault(column, []).append(value)
        if index in graph.marked:
            marked.add(column)
    known = sorted(values)
    means = [sum(values[column]) / len(values[column]) for column in known]
    return [(_between(known, means, column), column in marked) for column in range(width)]


def _between(known: list[int], means: list[float], column: int) -> float:
    after = bisect.bisect_left(known, column)
    if after in (0, len(known)):
        return means[min(after, len(known) - 1)]
    share = (column - known[after - 1]) / (known[after] - known[after - 1])
    return means[after - 1] + share * (means[after] - means[after - 1])


def _pixels(level: int, before: int, zero: int, marked: bool, count: int) -> list[int]:
    """One column from the bottom up, as places in `_INKS`: the curve, joined to the column before, over its fill."""
    column = [_EMPTY] * count
    for y in range(min(zero, level), max(zero, level) + 1):
        column[y] = _MARK if marked else _FILL
    for y in range(min(level, before + 1), max(level, before - 1) + 1):
        column[y] = max(column[y], _CURVE)
    return column


def _row(pixels: list[list[int]], row: int) -> Content:
    return cell_line(_cell(column[2 * row], column[2 * row + 1]) for column in pixels)


def _cell(lower: int, upper: int) -> tuple[str, str]:
    """The brighter half is the glyph, because the console has no bright backgrounds."""
    if lower == upper:
        return (" ", "") if lower == _EMPTY else ("█", _INKS[lower])
    return "▄" if lower > upper else "▀", f"{_INKS[max(lower, upper)]} on {_INKS[min(lower, upper)]}"


def _short(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if abs(value) >= 0.9995 * size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}" if abs(value) >= 1 else f"{value:.2g}" if abs(value) >= 0.01 else f"{value:.0g}"
