"""Every screen at both sizes, and the real program in a terminal."""

import contextlib
import os
import re
import signal
import subprocess
import sys

import pytest

from hsbox.config import Home
from hsbox.station.client import Client
from hsbox.station.messages import Look
from hsbox.tui.screens.home import HomePage
from tests.support import wait_for
from tests.tui.terminal import CONSOLE, Terminal
from tests.tui.user import KERNEL_FONT, sitting


@pytest.mark.parametrize("size", [(80, 24), (100, 30)])
async def test_every_screen_has_whole_help_and_needs_no_stand_in_glyph(run, station, size, monkeypatch):
    monkeypatch.setattr("hsbox.tui.glyphs.drawable", lambda text, console: text)
    async with sitting(size=size) as user:
        for name in ("aim", "watch", "camera", "runs", "viewer", "settings", "home"):
            user.app.go(name, run if name == "viewer" else None)
            await user.sees("? Help", "q Quit", "Space STOP")
            user.press("?")
            await user.sees("Help: ", "Quit. A running job carries on.")
            assert all(binding.tooltip in user.text for binding in user.page.BINDINGS)
            user.press("escape")
            await user.sees_no("Help: ")


async def test_a_bug_is_shown_in_words_and_the_app_goes_on(monkeypatch):
    monkeypatch.delenv("HSBOX_DEBUG", raising=False)
    monkeypatch.setattr(HomePage, "action_accept", lambda self: 1 / 0)
    async with sitting() as user:
        user.press("enter")
        await user.sees("ZeroDivisionError", "Please report this")


def test_the_first_paint_waits_for_no_science():
    heavy = "{'numpy', 'PIL', 'scipy', 'onnxruntime', 'matplotlib'}"
    code = f"import sys, hsbox.tui.app, hsbox.tui.screens.home; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_on_the_console_a_scan_outlives_a_killed_screen_and_the_screen_a_killed_station(home):
    with Terminal("--sim", "--sim-speed", "15", size=(80, 24), kind=CONSOLE) as first:
        first.wait_for("What next?")
        first.type("2\ry")
        first.wait_for("Run 0001")
    with Client.connect(Home(home)) as client:
        status = client.send(Look())
    try:
        assert status.job.state == "running"
        with Terminal(size=(80, 24), kind=CONSOLE) as second:
            second.wait_for("Run 0001")
            os.kill(status.pid, signal.SIGKILL)
            second.wait_for("The station went away")
            second.type("\r1")
            second.wait_for("Resume run 0001")
            second.type("q")

            def has_quit():
                second.read(0.1)
                return second.process.poll() is not None

            wait_for(has_quit)
            assert second.process.returncode == 0
    except BaseException:
        with contextlib.suppress(ProcessLookupError):
            os.kill(status.pid, signal.SIGKILL)
        raise
    written = (first.written + second.written).decode(errors="ignore")
    written = re.sub("\x1b]22;[a-z]+\x07", "", written)  # the pointer's shape, which the console skips
    assert set(written) - set("\x1b\r\n") <= KERNEL_FONT
    codes = {int(code) for codes in re.findall(r"\x1b\[([\d;]+)m", written) for code in codes.split(";")}
    assert codes <= {0, 1, 39, 49, *range(30, 38), *range(40, 48), *range(90, 98)}
