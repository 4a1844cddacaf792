"""What all screens share: the frame, the keys that work everywhere, and help."""

from abc import abstractmethod
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, ClassVar, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.screen import Screen

from hsbox.tui.dialogs import Reader
from hsbox.tui.widgets.bars import TABS, TabBar, job_line, key_lines
from hsbox.tui.widgets.panel import Panel
from hsbox.tui.words import Part, line, lines

if TYPE_CHECKING:
    from hsbox.tui.app import HsboxApp

_KEY_CELLS = 10
_EVERYWHERE = (
    ("Space", "Stop the head and the job. In a text field, use F9."),
    ("1 to 5", "Go to another screen."),
    ("q", "Quit. A running job carries on."),
)


def key(keys: str, action: str, label: str = "", meaning: str = "", shown_as: str | None = None) -> Binding:
    """A key, with its `label` for the bar and its `meaning` for the help.

    All have priority: Textual handles only those strictly in the order of typing.
    """
    return Binding(keys, action, label, bool(label), shown_as, priority=True, tooltip=meaning)


def list_keys(meaning: str) -> list[BindingType]:
    """The keys of a screen with `action_move(rows)`."""
    steps = {"down": 1, "pageup": -10, "pagedown": 10, "home": -(10**9), "end": 10**9}
    return [
        key("up", "move(-1)", "Select", meaning, "↑↓"),
        *(key(name, f"move({rows})") for name, rows in steps.items()),
    ]


def arrow_keys(action: str, label: str, meaning: str) -> list[BindingType]:
    """The arrows of a screen with `action_<action>(right, down)`."""
    others = {"right": "1, 0", "up": "0, -1", "down": "0, 1"}
    return [
        key("left", f"{action}(-1, 0)", label, meaning, "←↑↓→"),
        *(key(name, f"{action}({way})") for name, way in others.items()),
    ]


class Page(Screen[None], inherit_bindings=False):
    """A whole screen. Subclasses make their widgets in `__init__` and lay them out in `body`."""

    TAB: ClassVar[str]
    ABOUT: ClassVar[str]
    YIELDS_TO_SCAN: ClassVar[bool] = False  # whether a scan that begins takes this screen's place
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        *(key(str(number), f"app.tab({tab!r})") for number, tab in enumerate(TABS, 1)),
        key("f2", "answer"),
        key("question_mark,f1", "help"),
        key("q", "app.quit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._tabs = TabBar(self.TAB)
        self._status = Panel(id="status")
        self._keys = Panel(id="keys")

    @property
    def box(self) -> "HsboxApp":
        return cast("HsboxApp", self.app)

    @property
    def in_use(self) -> bool:
        return self.box.page is self

    @property
    def simulated(self) -> bool:
        """Whether what the screen shows comes from the virtual rig."""
        return self.box.simulation is not None

    def compose(self) -> ComposeResult:
        yield self._tabs
        with Container(id="body"):
            yield from self.body()
        yield self._status
        yield self._keys

    @abstractmethod
    def body(self) -> ComposeResult:
        """The widgets between the tabs and the status line."""

    def enter(self, subject: Any = None) -> None:
        """The user has come to this screen."""
        self.job_changed()

    def leave(self) -> None:
        """The user has gone to another screen."""

    def halt(self) -> None:
        """The stop key: forget whatever was still to be sent."""

    async def before_quitting(self) -> None:
        """End whatever makes no sense without a screen."""

    def offers(self, action: str) -> bool:
        """Whether the bar shows this action's key."""
        return bool(self.check_action(action, ()))

    def job_changed(self) -> None:
        self.show_frame()

    def show_frame(self) -> None:
        job = self.box.jobs.running
        self._tabs.show(self.simulated)
        self._status.show(job_line(job) if job else (self.box.message, "$key"))
        offered = [binding for binding in self._own_keys() if self.offers(binding.action.split("(")[0])]
        self._keys.show(key_lines([*offered, key("?", "", "Help"), key("q", "", "Quit")], self.app.size.width - 2))
        self._keys.styles.height = self._keys.text.plain.count("\n") + 1

    def on_resize(self) -> None:
        self.show_frame()

    def action_answer(self) -> None:
        self.box.jobs.ask_again()

    def action_help(self) -> None:
        own = [(binding.key_display or binding.key, binding.tooltip) for binding in self._own_keys()]
        rows: list[Part] = [line((name.ljust(_KEY_CELLS), "$key"), meaning) for name, meaning in (*own, *_EVERYWHERE)]
        self.box.open(Reader(f"Help: {self.TAB}", lines([(self.ABOUT, "$strong"), "", *rows])))

    def _own_keys(self) -> list[Binding]:
        return [binding for binding in self.BINDINGS if isinstance(binding, Binding) and binding.show]


class Refresher:
    """Runs one piece of slow work at a time. Requests that come meanwhile lead to one more run, not to many."""

    def __init__(self, page: Page, work: Callable[[], Awaitable[object]]) -> None:
        self._page = page
        self._work = work
        self.pending = False
        self.busy = False

    def request(self) -> None:
        self.pending = True
        if not self.busy:
            self.busy = True
            self._page.box.spawn(self._run)

    async def _run(self) -> None:
        while self.pending:
            self.pending = False
            with self._page.box.reporting():
                await self._work()
        self.busy = False
