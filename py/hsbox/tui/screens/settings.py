"""Settings: every key of the config file, checked before it is stored."""

from typing import Any, ClassVar, NamedTuple

from msgspec import inspect
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from hsbox.config import Config
from hsbox.station.requests.layers import Setup
from hsbox.tui.dialogs import Choice, Confirm, Dialog, Form
from hsbox.tui.entry import Field, field_types
from hsbox.tui.page import Page, key, list_keys
from hsbox.tui.screens.settings_words import PAIR_LABELS, WORDS
from hsbox.tui.widgets.panel import Panel
from hsbox.tui.widgets.picker import Picker
from hsbox.tui.words import line, lines


class Setting(NamedTuple):
    section: str
    name: str
    kind: inspect.Type
    label: str
    meaning: str

    def value_in(self, config: Config) -> Any:
        return getattr(getattr(config, self.section), self.name)


def all_settings() -> list[Setting]:
    """The config's own declaration gives the keys and their limits, so that none can be left out here."""
    return [
        Setting(section, field.name, field.type, *WORDS.get(f"{section}.{field.name}", (field.name, "")))
        for section, kind in field_types(Config).items()
        if isinstance(kind, inspect.StructType)
        for field in kind.fields
    ]


class SettingsPage(Page):
    TAB = "Settings"
    ABOUT = "A change is checked, stored at once, and used from the next job on."
    BINDINGS: ClassVar[list[BindingType]] = [
        *list_keys("Select a setting."),
        key("enter", "change", "Change", "Change the selected setting.", "Enter"),
        key("d", "default", "Default", "Put back its default."),
        key("a", "find_axes", "Find the axes", "Find the plotter's axes and backlash from a printed target."),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._config: Config | None = None
        self.settings = Picker(self._describe, id="settings", title="Settings")
        self.settings.show(all_settings())
        self._about = Panel("About", id="about")

    @property
    def _chosen(self) -> Setting:
        return self.settings.items[self.settings.index]

    def body(self) -> ComposeResult:
        yield self.settings
        yield self._about

    def enter(self, subject: Any = None) -> None:
        super().enter()
        self._config = None
        self._show()
        self._reload()

    def on_picker_moved(self) -> None:
        self._show()

    def action_move(self, rows: int) -> None:
        self.settings.move(rows)
        self._show()

    def action_change(self) -> None:
        setting = self._chosen
        kind, value = setting.kind, setting.value_in(self._reload())
        if isinstance(kind, inspect.BoolType):
            self._store(not value)
        elif isinstance(kind, inspect.LiteralType):
            choices = [str(choice) for choice in kind.values]
            self.box.open(Choice(setting.label, setting.meaning, choices, self._store, choices.index(value)))
        elif isinstance(kind, inspect.TupleType):
            fields = [Field(*each) for each in zip(PAIR_LABELS[setting.name], value, kind.item_types, strict=True)]
            self.box.open(Form(setting.label, setting.meaning, fields, lambda *pair: self._store(pair)))
        else:
            self.box.open(Form(setting.label, setting.meaning, [Field("New value", value, kind)], self._store))

    def action_default(self) -> None:
        self._store(self._chosen.value_in(Config()))

    def action_find_axes(self) -> None:
        async def find() -> None:
            if result := await self.box.jobs.carry_out(Setup(), self.box.simulation):
                found = [f"{WORDS[f'axes.{name}'][0]}: {_say(value)}" for name, value in result["axes"].items()]
                end = "These are now stored." if result["stored"] else "The rig is virtual, so nothing was stored."
                self._reload()
                self.box.open(Dialog("The axes", lines([*found, "", *result["warnings"], (end, "$strong")])))

        text = "The head will home and move to the middle of the bed. Is its way clear?"
        self.box.open(Confirm("Find the axes", text, lambda: self.box.spawn(find)))

    def _reload(self) -> Config:
        self._config = self.box.home.load_config()
        self._show()
        return self._config

    def _store(self, value: object) -> None:
        setting = self._chosen
        self._config = self.box.home.update_config({setting.section: {setting.name: value}})
        self.box.say(f"Stored. {setting.label}: {_say(value)}")
        self._show()

    def _show(self) -> None:
        setting = self._chosen
        self.settings.refresh()
        self.settings.border_subtitle = f"{self.settings.index + 1} of {len(self.settings.items)}"
        default = f"Default: {_say(setting.value_in(Config()))}. In config.toml: {setting.section}.{setting.name}"
        self._about.show(lines([(setting.meaning, "$strong"), (default, "$quiet")]))

    def _describe(self, setting: Setting) -> Content:
        first = next(each for each in self.settings.items if each.section == setting.section) is setting
        value = "?" if self._config is None else _say(setting.value_in(self._config))
        changed = value != _say(setting.value_in(Config()))
        section = setting.section.capitalize() if first else ""
        return line((section.ljust(14), "$title"), setting.label.ljust(34), (value, "$key" if changed else "$strong"))


def _say(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple):
        return ", ".join(map(_say, value))
    return f"{value:g}" if isinstance(value, float) else str(value) or "automatic"
