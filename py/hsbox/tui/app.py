"""The application: it holds the screens, and turns every failure into a message."""

import contextlib
import functools
import gc
import importlib
import os
import sys
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any, ClassVar, cast

from textual.app import App
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.worker import WorkType

from hsbox.config import Home
from hsbox.errors import HsboxError, explain
from hsbox.station.messages import JobStatus
from hsbox.station.requests.simulation import Simulation
from hsbox.tui.dialogs import Dialog, Problem
from hsbox.tui.glyphs import GlyphFilter
from hsbox.tui.jobs import SCAN_KINDS, Jobs
from hsbox.tui.page import Page
from hsbox.tui.theme import has_few_colours, make_theme
from hsbox.tui.threads import in_thread

# module: class. The first paint waits for Home's module alone.
_PAGES = {
    "home": "HomePage",
    "aim": "AimPage",
    "watch": "WatchPage",
    "camera": "CameraPage",
    "runs": "RunsPage",
    "viewer": "ViewerPage",
    "settings": "SettingsPage",
}
_SWITCH_INTERVAL_S = 0.0005  # a key's handling takes the interpreter lock many times, and waits this long each time


class HsboxApp(App[None]):
    """`simulation` is the rig on which new jobs start; None is the real one."""

    TITLE = "hsbox"
    CSS_PATH = "style.tcss"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space,f9", "stop", priority=True, show=False),  # a text field keeps the space for itself
        Binding("ctrl+c,ctrl+q", "quit", priority=True, show=False),
    ]

    page: Page  # the screen in use, under any dialogs

    def __init__(self, home: Home, simulation: Simulation | None) -> None:
        super().__init__()
        self.home = home
        self.simulation = simulation
        self.jobs = Jobs(self)
        self.message = ""
        self._pages: dict[str, Page] = {}
        self._opening: Awaitable[object] | None = None
        console = has_few_colours(self.console.color_system)
        self._glyphs = GlyphFilter(console)
        self.register_theme(make_theme(console))
        self.theme = "hsbox"

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), self._glyphs]

    async def on_mount(self) -> None:
        self.page = self.find_page("home")
        await self.push_screen(self.page)
        self.page.enter()
        self.jobs.link.open()
        self.call_after_refresh(self.spawn, functools.partial(in_thread, _load_screens))

    def on_unmount(self) -> None:
        self.jobs.link.close()

    def find_page(self, name: str) -> Page:
        if name not in self._pages:
            self._pages[name] = _page_class(name)()
            self.install_screen(self._pages[name], name)
        return self._pages[name]

    def go(self, name: str, subject: object = None) -> None:
        """Change screen, unless a dialog is open. `subject` is what the new screen is to show."""
        page = self.find_page(name)
        if self.screen is not self.page or page is self.page:
            return
        self.page.leave()
        self.page, self.message = page, ""
        self._opening = self.switch_screen(page)
        page.enter(subject)

    def open(self, dialog: Dialog) -> None:
        self._opening = self.push_screen(dialog)

    def say(self, message: str) -> None:
        """Put a sentence on the status line."""
        self.message = message
        self.page.show_frame()

    def complain(self, error: HsboxError) -> None:
        if not any(isinstance(screen, Problem) and screen.cause == error.cause for screen in self.screen_stack):
            self.open(Problem(error))

    def job_began(self, job: JobStatus) -> None:
        """A box with no keyboard must show the button's scan, and not an old complaint."""
        self.message = ""
        if job.kind in SCAN_KINDS:
            while isinstance(self.screen, Problem):
                self.pop_screen()
            if self.page.YIELDS_TO_SCAN:
                self.go("watch")

    @contextlib.contextmanager
    def reporting(self) -> Iterator[None]:
        """Show any failure in words, and carry on."""
        try:
            yield
        except Exception as error:
            if os.environ.get("HSBOX_DEBUG") and not isinstance(error, HsboxError):
                raise
            self.complain(explain(error))

    def spawn(self, work: Callable[[], Awaitable[object]]) -> None:
        """Run slow work beside the keys."""

        async def reported() -> None:
            with self.reporting():
                await work()

        self.run_worker(cast("WorkType[None]", reported))

    def soon(self, function: Callable[..., object], *arguments: Any) -> None:
        """Have the app's thread call a function. Any thread may ask, even after the app has ended."""

        def reported() -> None:
            with self.reporting():
                function(*arguments)

        with contextlib.suppress(RuntimeError):
            self.call_later(reported)

    @functools.wraps(App.run_action)
    async def run_action(self, *arguments: Any, **options: Any) -> bool:
        handled = True
        with self.reporting():
            handled = await super().run_action(*arguments, **options)
        opening, self._opening = self._opening, None
        if opening is not None:
            await opening  # so that keys typed ahead reach the new screen
        return handled

    def action_tab(self, tab: str) -> None:
        self.go(("watch" if self.jobs.scanning else "aim") if tab == "Scan" else tab.lower())

    def action_stop(self) -> None:
        self.page.halt()
        self.jobs.stop()
        self.say("Stopping." if self.jobs.running else "Nothing is moving.")

    async def action_quit(self) -> None:
        await self.page.before_quitting()
        self.exit()


def _page_class(name: str) -> type[Page]:
    return cast(type[Page], getattr(importlib.import_module(f"hsbox.tui.screens.{name}"), _PAGES[name]))


def _load_screens() -> None:
    for name in _PAGES:
        _page_class(name)


def run(simulation: Simulation | None) -> None:
    """Open the interface, and return when the user quits. Any job carries on."""
    sys.setswitchinterval(_SWITCH_INTERVAL_S)
    gc.freeze()  # the collector then skips all that the imports made
    HsboxApp(Home.find(), simulation).run()
