"""A titled box of text."""

from textual.content import Content
from textual.widget import Widget

from hsbox.tui.words import Part, line, lines

_MORE = " ..."


class Panel(Widget):
    """The style sheet fixes its size, so new text costs a repaint and no layout."""

    def __init__(self, title: str = "", *, id: str) -> None:
        super().__init__(id=id, classes="panel" if title else "")
        self.border_title = Content(title)
        self.text = Content()

    def show(self, text: Part) -> None:
        if not (content := line(text)).is_same(self.text):
            self.text = content
            self.refresh()

    def render(self) -> Content:
        width, height = self.size
        if height < 2 or not width:
            return self.text
        rows = self.text.wrap(width)
        if len(rows) > height:
            last = rows[height - 1].wrap(max(width - len(_MORE), 1), overflow="clip")[0].rstrip()
            return lines([*rows[: height - 1], line(last, (_MORE, "$quiet"))])
        return self.text
