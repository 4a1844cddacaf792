"""The real program in a pseudo-terminal, and a picture of what a terminal would show."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time

import pyte
from PIL import Image, ImageDraw, ImageFont

from hsbox.physics.lettering import find_font
from hsbox.tui.widgets.cells import CONSOLE_COLOURS
from tests.benchmarks.harness import HSBOX

CONSOLE = {"TERM": "linux", "COLORTERM": ""}
TRUE_COLOUR = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
_NAMES = ("black", "red", "green", "brown", "blue", "magenta", "cyan", "white")
_PALETTE = dict(zip((*_NAMES, *(f"bright{name}" for name in _NAMES)), CONSOLE_COLOURS, strict=True))
_CELL = (10, 20)
_SHADES = {"█": 1.0, "▓": 0.75, "▒": 0.5, "░": 0.25}


class Terminal:
    """`written` keeps every byte that the program has sent; `screen` is what they come to."""

    def __init__(self, *arguments, size=(100, 30), kind=TRUE_COLOUR):
        self.screen = pyte.Screen(*size)
        self.written = bytearray()
        self._stream = pyte.ByteStream(self.screen)
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        environment = {
            name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "COLUMNS", "LINES")
        }
        self.process = subprocess.Popen(
            [HSBOX, *arguments],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=environment | kind,
            start_new_session=True,
        )
        os.close(theirs)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def type(self, keys):
        os.write(self._ours, keys.encode())

    def read(self, timeout):
        """Take in what has been written, waiting this long for the first of it. Returns when the last of it came."""
        came, data = None, b""
        while select.select([self._ours], [], [], 0 if data else timeout)[0]:
            try:
                data += os.read(self._ours, 1 << 16)
            except OSError:  # the program has ended
                break
            came = time.perf_counter()
        self.written += data
        self._stream.feed(data)
        return came

    def wait_for(self, words, timeout=120):
        """Returns the time at which these words reached the terminal."""
        came, deadline = time.perf_counter(), time.monotonic() + timeout
        while words not in self.text:
            assert time.monotonic() < deadline and self.process.poll() is None, f"No {words!r} in:\n{self.text}"  # noqa: PT018
            came = self.read(0.1) or came
        return came

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)


def draw(screen):
    """A pyte screen as an image, with named colours as the Linux console has them."""
    width, height = _CELL
    image = Image.new("RGB", (screen.columns * width, screen.lines * height))
    pen, font = ImageDraw.Draw(image), ImageFont.truetype(find_font("DejaVuSansMono.ttf"), 16.6)
    cells = [(x, y, screen.buffer[y][x]) for y in range(screen.lines) for x in range(screen.columns)]
    for column, row, cell in cells:
        x, y = column * width, row * height
        front, back = _colour(cell.fg, "white"), _colour(cell.bg, "black")
        share = _SHADES.get(cell.data, 0)
        blend = tuple(round(b + share * (f - b)) for f, b in zip(front, back, strict=True))
        pen.rectangle((x, y, x + width - 1, y + height - 1), blend)
        if cell.data in "▀▄":
            top = y + height // 2 * (cell.data == "▄")
            pen.rectangle((x, top, x + width - 1, top + height // 2 - 1), front)
        elif not share:
            pen.text((x, y), cell.data, front, font)
    return image


def _colour(name, default):
    return _PALETTE.get(default if name == "default" else name) or tuple(bytes.fromhex(name))
