"""The frame round every screen: the tabs above, and the running job and the keys below."""

from collections.abc import Iterable

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget

from hsbox.station.messages import JobStatus
from hsbox.tui.words import Part, hint, line, lines, meter

TABS = ("Home", "Scan", "Camera", "Runs", "Settings")
_BRAND = " hsbox "
_GAP = "  "


class TabBar(Widget):
    def __init__(self, current: str) -> None:
        super().__init__()
        self._current = current
        self._simulated = False

    def show(self, simulated: bool) -> None:
        if simulated != self._simulated:
            self._simulated = simulated
            self.refresh()

    def render(self) -> Content:
        left = line((_BRAND, "bold $strong"), *self._tabs())
        right = line((" SIMULATED " * self._simulated, "$strong on $virtual"), (" Space STOP ", "$strong on $alarm"))
        return line(left, " " * (self.size.width - left.cell_length - right.cell_length), right)

    def _tabs(self) -> list[Content]:
        return [
            line((f" {number} {name} ", "$page on $chosen"))
            if name == self._current
            else line(" ", hint(str(number), name), " ")
            for number, name in enumerate(TABS, 1)
        ]

    async def on_click(self, event: events.Click) -> None:
        edge = len(_BRAND)
        for name, tab in zip(TABS, self._tabs(), strict=True):
            if edge <= event.x < (edge := edge + tab.cell_length):
                await self.app.run_action(f"tab({name!r})")


def job_line(job: JobStatus) -> Content:
    """A running job on one line."""
    progress = job.progress
    kind = "scan" if job.kind == "resume" else job.kind
    parts: list[Part] = [(f"{'simulated ' * job.simulated}{kind}:".capitalize(), "$title"), " "]
    if job.state == "asking":
        return line(*parts, "waits for an answer.  ", hint("F2", "Answer"))
    if job.state != "running":
        parts.append((f"{job.state} ", "$key"))
    if progress.total:
        parts += [meter(progress.done / progress.total, 12), " "]
    return line(*parts, (progress.describe(), "$strong"))


def key_lines(bindings: Iterable[Binding], width: int) -> Content:
    """The keys of a screen, wrapped so that none is split."""
    rows = [Content()]
    for binding in bindings:
        item = hint(binding.key_display or binding.key, binding.description)
        if rows[-1].cell_length + len(_GAP) + item.cell_length > width:
            rows.append(Content())
        rows[-1] = line(rows[-1], _GAP if rows[-1] else "", item)
    return lines(rows)
