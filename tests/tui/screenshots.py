"""Make the pictures of docs/tui.md from the real program: `python -m tests.tui.screenshots`."""

import os
import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks.harness import HSBOX
from tests.tui.terminal import CONSOLE, TRUE_COLOUR, Terminal, draw

IMAGES = Path(__file__).resolve().parents[2] / "docs" / "images"


def shoot(name, size, kind, keys, words):
    with Terminal("--sim", size=size, kind=kind) as terminal:
        for typed, awaited in (("", "What next?"), ("4", "Run 0001"), ("\r", "Contrast"), (keys, words)):
            terminal.type(typed)
            terminal.wait_for(awaited)
        while terminal.read(1.0):
            pass
        draw(terminal.screen).save(IMAGES / name, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["HSBOX_HOME"] = home
        subprocess.run([HSBOX, "scan", "--sim", "--size", "78x18", "--name", "15 pages"], check=True)
        shoot("tui.png", (100, 28), TRUE_COLOUR, "\x1b[C", "Spectrum at 40.5")
        shoot("tui-console.png", (80, 24), CONSOLE, "c", "Our method")
