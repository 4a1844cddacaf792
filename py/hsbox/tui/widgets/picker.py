"""A list with one row selected."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from hsbox.tui.words import line, lines

_Item = TypeVar("_Item")


class Picker(Widget, Generic[_Item]):
    """Only the rows in sight are ever described, so a list of any length opens at once.

    The screen that owns the list binds the keys.
    """

    class Moved(Message):
        """The mouse has selected another row."""

    def __init__(self, describe: Callable[[_Item], Content], *, id: str, title: str = "") -> None:
        super().__init__(id=id, classes="panel" if title else "")
        self.border_title = Content(title)
        self.items: Sequence[_Item] = ()
        self.index = 0
        self.empty = ""  # what to say when there is no item
        self._describe = describe
        self._top = 0

    @property
    def item(self) -> _Item | None:
        return self.items[self.index] if self.items else None

    def show(self, items: Sequence[_Item], index: int | None = None) -> None:
        self.items = items
        self.move(0 if index is None else index - self.index)

    def move(self, rows: int) -> None:
        self.index = max(0, min(self.index + rows, len(self.items) - 1))
        self.refresh()

    def render(self) -> Content:
        if not self.items:
            return line("  ", (self.empty, "$quiet"))
        width, height = self.size
        self._top = max(0, self.index - height + 1, min(self._top, self.index, len(self.items) - height))
        rows = []
        for index in range(self._top, min(self._top + height, len(self.items))):
            row = self._describe(self.items[index]).truncate(width - 3, ellipsis=True, pad=True)
            rows.append(line((f"► {row.plain} ", "$page on $chosen")) if index == self.index else line("  ", row))
        return lines(rows)

    def on_click(self, event: events.Click) -> None:
        if (place := event.get_content_offset(self)) is not None:
            self._move_by_mouse(self._top + place.y - self.index)

    def on_mouse_scroll_down(self) -> None:
        self._move_by_mouse(1)

    def on_mouse_scroll_up(self) -> None:
        self._move_by_mouse(-1)

    def _move_by_mouse(self, rows: int) -> None:
        self.move(rows)
        self.post_message(self.Moved())
