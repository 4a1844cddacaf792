"""Someone at the keyboard. They wait for what the screen says, never for a length of time."""

import asyncio
import contextlib
import time

from textual import events
from textual._context import visible_screen_stack
from textual.keys import _character_to_key

from hsbox.config import Home
from hsbox.station.requests.simulation import Simulation
from hsbox.tui.app import HsboxApp

SAMPLE = Simulation(text="EK", pages=8)
# Code page 437, as the kernel's font has it.
KERNEL_FONT = set(bytes(range(32, 256)).decode("cp437")) - {"\x7f"} | set("☺☻♥♦♣♠•◘○◙♂♀♪♫☼►◄↕‼¶§▬↨↑↓→←∟↔▲▼⌂")
_PATIENCE_S = 120


class User:
    """Whenever they have waited for something on the console, they also check that the console can draw it."""

    def __init__(self, app):
        self.app = app

    @property
    def page(self):
        return self.app.page

    def segments(self):
        visible_screen_stack.set(self.app._background_screens)  # so that what lies under a dialog is drawn
        return [list(strip) for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join("".join(segment.text for segment in row) for row in self.segments())

    def press(self, *keys):
        """All at once, as a quick typist or a slow link would deliver them."""
        for key in keys:
            character = {"space": " "}.get(key, key if len(key) == 1 else None)
            name = _character_to_key(key) if len(key) == 1 else key
            self.app.post_message(events.Key(name, character))

    async def until(self, condition, what=""):
        deadline, typed = time.monotonic() + _PATIENCE_S, asyncio.Event()
        self.app.call_later(typed.set)  # behind the keys
        while not ((typed.is_set() or not self.app.is_running) and condition()):
            assert "failed unexpectedly" not in self.text or condition(), self.text
            assert self.app.is_running
            assert time.monotonic() < deadline, f"Never came: {what}\n{self.text}"
            await asyncio.sleep(0.03)
        if self.app.current_theme.ansi:
            self.check_console()

    async def sees(self, *phrases):
        await self.until(lambda: all(phrase in self.text for phrase in phrases), phrases)

    async def sees_no(self, phrase):
        await self.until(lambda: phrase not in self.text, f"the end of {phrase!r}")

    def check_console(self):
        for segment in (segment for row in self.segments() for segment in row):
            assert set(segment.text) <= KERNEL_FONT, segment
            if (style := segment.style) is None:
                continue
            front, back = (colour.number if colour else None for colour in (style.color, style.bgcolor))
            assert all(colour is None or colour.is_system_defined for colour in (style.color, style.bgcolor)), segment
            assert back is None or back < 8, segment
            assert not segment.text.strip() or front != (back or 0), segment
            assert not any((style.dim, style.underline, style.italic)), segment


@contextlib.asynccontextmanager
async def sitting(simulation=SAMPLE, size=(80, 24)):
    app = HsboxApp(Home.find(), simulation)
    async with app.run_test(size=size):
        user = User(app)
        await user.until(lambda: app.jobs.known)
        yield user
