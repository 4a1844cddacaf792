"""A picture in half blocks. numpy loads only when there is one to draw."""

from typing import TYPE_CHECKING, Any, ClassVar

from rich.segment import Segment
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from hsbox.tui.widgets.viewport import Viewport

if TYPE_CHECKING:
    from numpy.typing import NDArray

_WIDE = 1.8


class Picture(Widget):
    """Shows what `painting.paint` takes, as large as fits and centred; or else one line of text."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"picture--gap", "picture--cursor"}

    def __init__(self) -> None:
        super().__init__()
        self.values: NDArray[Any] | None = None
        self.view = Viewport()
        self.scale = 1.0
        self._note = ""
        self._strips: list[Strip] | None = None

    @property
    def upright(self) -> bool:
        """Whether the picture comes out larger beside other panels than above them."""
        if self.values is None:
            return False
        columns, rows = self.view.turned_size(self.values.shape)
        return columns < _WIDE * rows

    def show(self, values: "NDArray[Any] | None", title: str, note: str = "") -> None:
        """`note` stands in the place of a missing picture."""
        self.values, self._note = values, note
        self.border_title = Content(f" {title} " if title else "")
        self._redraw()

    def look(self, view: Viewport) -> None:
        if view != self.view:
            self.view = view
            self._redraw()

    def on_resize(self) -> None:
        self._redraw()

    def render_line(self, y: int) -> Strip:
        if self._strips is None or len(self._strips) != self.size.height:
            self._strips = self._draw()
        return self._strips[y]

    def _redraw(self) -> None:
        self._strips = None
        self.refresh()

    def _draw(self) -> list[Strip]:
        (width, height), style = self.size, self.rich_style
        rows = [[Segment(self._note, style)]] if self.values is None or not width else self._cells(self.values)
        blank = Strip.blank(width, style)
        strips = [blank] * ((height - len(rows)) // 2)
        for row in rows:
            margin = max(0, (width - (len(self._note) if self.values is None else len(row))) // 2)
            strip = Strip(Segment.simplify([Segment(" " * margin, style), *row]))
            strips.append(strip.adjust_cell_length(width, style))
        return strips + [blank] * (height - len(strips))

    def _cells(self, values: "NDArray[Any]") -> list[list[Segment]]:
        from hsbox.tui.widgets.painting import paint

        gap = Segment("·", self.get_component_rich_style("picture--gap"))
        cells, (x, y), self.scale = paint(values, self.view, *self.size, self.app.current_theme.ansi, gap)
        if self.view.cursor:
            cells[y // 2][x] = Segment("+", self.get_component_rich_style("picture--cursor"))
        return cells
