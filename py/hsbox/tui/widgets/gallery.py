"""Up to three pictures of the same region, which zoom, turn and point as one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult
from textual.widget import Widget

from hsbox.tui.widgets.picture import Picture
from hsbox.tui.widgets.viewport import Viewport

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MOST_PICTURES = 3


class Gallery(Widget):
    def __init__(self) -> None:
        super().__init__()
        self.pictures = [Picture() for _ in range(_MOST_PICTURES)]
        self.view = Viewport()
        self._count = 1

    def compose(self) -> ComposeResult:
        yield from self.pictures

    def show(self, panes: Sequence[tuple[str, "NDArray[Any] | None", str]]) -> None:
        """Each pane is a title, a picture, and the words that stand in for a missing one."""
        self._count = len(panes)
        for index, picture in enumerate(self.pictures):
            picture.display = index < len(panes)
            title, values, note = panes[index] if picture.display else ("", None, "")
            picture.show(values, title, note)
            picture.set_class(index > 0 and values is None, "blank")
        self._arrange()

    def look(self, view: Viewport) -> None:
        self.view = view
        for picture in self.pictures:
            picture.look(view)
        self._arrange()

    def step(self, right: int, down: int, share: int | None) -> Viewport:
        """The view with its cursor moved by the least that shows, or by 1 / `share` of what is in sight."""
        first = self.pictures[0]
        if first.values is None:
            return self.view
        columns, rows = self.view.turned_size(first.values.shape)
        least = max(1, round(1 / first.scale))
        across, along = least, least if first.scale >= 1 else 2 * least
        if share is not None:
            across = max(1, int(min(columns, first.size.width / first.scale) / share))
            along = max(1, int(min(rows, 2 * first.size.height / first.scale) / share))
        return self.view.moved(right * across, down * along, first.values.shape)

    def on_resize(self) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """Side by side or one above another, whichever draws them larger."""
        if (values := self.pictures[0].values) is not None:
            (columns, rows), (width, height), count = self.view.turned_size(values.shape), self.size, self._count
            beside = min(width / count / columns, 2 * height / rows) > min(width / columns, 2 * height / count / rows)
            self.set_class(beside, "beside")
