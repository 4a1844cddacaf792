"""The boxes that open over a screen: a message, a choice and a form."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from hsbox.errors import HsboxError, explain
from hsbox.tui.entry import Field
from hsbox.tui.widgets.picker import Picker
from hsbox.tui.words import Part, hints, line, lines

_LONGEST_ENTRY = 1000


class Dialog(ModalScreen[None]):
    """A titled box of text. Enter or Esc closes it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "close", priority=True),
        Binding("enter", "accept", priority=True),
    ]
    KEYS: ClassVar[tuple[tuple[str, str], ...]] = (("Enter", "Close"),)

    def __init__(self, heading: str, text: Part, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.heading = heading
        self.text = line(text)
        self._closing_wanted = False

    def compose(self) -> ComposeResult:
        with Vertical(id="box") as box:
            box.border_title = Content(self.heading)
            box.border_subtitle = hints(*self.KEYS)
            if self.text:
                yield Static(self.text, id="text")
            yield from self.controls()

    def controls(self) -> ComposeResult:
        yield from ()

    def action_accept(self) -> None:
        self.action_close()

    def action_close(self) -> None:
        """Close now or, if another dialog lies on top, when that one has gone."""
        self._closing_wanted = True
        if self.app.screen is self:
            self.app.pop_screen()

    def on_screen_resume(self) -> None:
        if self._closing_wanted:
            self.action_close()


class Problem(Dialog):
    """An error's cause and remedy."""

    def __init__(self, error: HsboxError) -> None:
        super().__init__("Problem", lines([(error.cause, "$strong"), "", error.remedy]), "problem")
        self.cause = error.cause


class Reader(Dialog):
    """Text that may be longer than the screen."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "scroll(-1)", priority=True),
        Binding("down", "scroll(1)", priority=True),
    ]
    KEYS = (("↑↓", "Scroll"), ("Enter", "Close"))

    def action_scroll(self, rows: int) -> None:
        self.query_one("#box").scroll_relative(y=rows, animate=False, force=True)


class Choice(Dialog):
    """Calls `chosen` with one of `choices`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", priority=True),
        Binding("down,tab", "move(1)", priority=True),
    ]
    KEYS = (("↑↓", "Select"), ("Enter", "Confirm"), ("Esc", "Back"))

    def __init__(
        self, heading: str, text: Part, choices: Sequence[str], chosen: Callable[[str], object], start: int = 0
    ) -> None:
        super().__init__(heading, text)
        self._chosen = chosen
        self.picker = Picker[str](lambda choice: line(choice[:1].upper() + choice[1:]), id="choices")
        self.picker.show(choices, start)
        self.picker.styles.height = min(len(choices), 8)

    def controls(self) -> ComposeResult:
        yield self.picker

    def action_move(self, rows: int) -> None:
        self.picker.move(rows)

    def action_accept(self) -> None:
        self.action_close()
        self._chosen(self.picker.items[self.picker.index])


class Confirm(Choice):
    """Yes or no. It starts on no, so that a held Enter cannot move the head or delete a run."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y,Y", "say(0)", priority=True),
        Binding("n,N", "say(1)", priority=True),
    ]
    KEYS = (("y", "Yes"), ("n", "No"), ("Esc", "Back"))

    def __init__(
        self, heading: str, text: Part, yes: Callable[[], object], no: Callable[[], object] = lambda: None
    ) -> None:
        super().__init__(heading, text, ("yes", "no"), lambda answer: yes() if answer == "yes" else no(), start=1)

    def action_say(self, index: int) -> None:
        self.picker.move(index - self.picker.index)
        self.action_accept()


class Form(Dialog):
    """Calls `accept` with the fields' values. If that raises, the form stays open and shows why."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "app.focus_previous", priority=True),
        Binding("down", "app.focus_next", priority=True),
    ]
    KEYS = (("Enter", "Confirm"), ("Esc", "Back"), ("F9", "Stop"))

    def __init__(self, heading: str, text: Part, fields: Sequence[Field], accept: Callable[..., object]) -> None:
        super().__init__(heading, text)
        self._fields = fields
        self._accept = accept
        self._inputs = [Input(field.text, compact=True, max_length=_LONGEST_ENTRY) for field in fields]
        self._complaint = Static(id="complaint")

    def controls(self) -> ComposeResult:
        for field, entry in zip(self._fields, self._inputs, strict=True):
            entry.cursor_blink = False
            with Horizontal(classes="field"):
                yield Static(Content(field.label), classes="label")
                yield entry
                yield Static(Content(field.limits), classes="limits")
        if len(self._fields) > 1:
            self._complaint.update(hints(("↑↓", "Next field")))
        yield self._complaint

    def on_mount(self) -> None:
        self.set_focus(self._inputs[0])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "accept"  # Enter must reach the field behind the keys typed before it

    def on_input_submitted(self) -> None:
        try:
            values: list[Any] = [
                field.read(entry.value) for field, entry in zip(self._fields, self._inputs, strict=True)
            ]
            self._accept(*values)
        except Exception as error:
            self._complaint.update(line((str(explain(error)), "$bad")))
            if isinstance(self.focused, Input):
                self.focused.select_all()  # so that typing replaces it
        else:
            self.action_close()
