"""A small filled graph in half blocks, with labelled ends."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from textual.content import Content
from textual.widget import Widget

from hsbox.tui.words import cell_line, line, lines

_LABEL_CELLS = 6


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
        finite = [value for value in graph.values if math.isfinite(value)]
        if not finite:
            return line(("Nothing was measured here.", "$quiet"))
        low, high = min(0.0, *finite), max(0.0, *finite)
        span = (high - low) or 1.0
        # Each column is filled between zero and its value, counted in half cells from the bottom.
        zero = round(-low / span * 2 * height)
        bars = [
            (*sorted((zero, round((value - low) / span * 2 * height))), "$key" if marked else "$curve")
            for value, marked in _columns(graph, width)
        ]
        labels = {height - 1: _short(high), 0: _short(low)}
        rows = [
            line((labels.get(row, "").rjust(_LABEL_CELLS), "$quiet"), ("│", "$rule"), _row(bars, row))
            for row in reversed(range(height))
        ]
        first, last = f"{graph.places[0]:.4g}", f"{graph.places[-1]:.4g} {graph.unit}".rstrip()
        rule = "─" * (width - len(first) - len(last) - 2)
        axis = line(" " * _LABEL_CELLS, ("└", "$rule"), (first, "$quiet"), (f" {rule} ", "$rule"), (last, "$quiet"))
        return lines([*rows, axis])


def _columns(graph: Graph, width: int) -> list[tuple[float, bool]]:
    """The mean of the values in each column, and whether any of them is marked."""
    count, columns = len(graph.values), []
    for column in range(width):
        start = column * count // width
        indices = range(start, max(start + 1, (column + 1) * count // width))
        values = [graph.values[index] for index in indices if math.isfinite(graph.values[index])]
        columns.append((sum(values) / max(len(values), 1), any(index in graph.marked for index in indices)))
    return columns


def _row(bars: list[tuple[int, int, str]], row: int) -> Content:
    lower, upper = 2 * row, 2 * row + 1
    return cell_line((" ▄▀█"[(low <= lower < high) + 2 * (low <= upper < high)], style) for low, high, style in bars)


def _short(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}" if abs(value) >= 1 else f"{value:.2g}"
