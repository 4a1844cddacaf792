"""Small pieces of styled text. Everything is built from plain strings, so a user's text is never markup."""

import itertools
import textwrap
from collections.abc import Iterable

from textual.content import Content

Part = str | Content | tuple[str, str]


def line(*parts: Part) -> Content:
    return Content.assemble(*parts)


def lines(rows: Iterable[Part]) -> Content:
    return Content("\n").join(line(row) for row in rows)


def cell_line(cells: Iterable[tuple[str, str]]) -> Content:
    """A row of (glyph, style), with neighbours of one style joined."""
    runs = itertools.groupby(cells, lambda cell: cell[1])
    return line(*(("".join(glyph for glyph, _ in run), style) for style, run in runs))


def hint(key: str, meaning: str) -> Content:
    return line((key, "$key"), " ", meaning)


def hints(*pairs: tuple[str, str]) -> Content:
    return Content("   ").join(hint(*pair) for pair in pairs)


def fact(label: str, value: Part, width: int = 10) -> Content:
    return line((label.ljust(width), "$quiet"), (value, "$strong") if isinstance(value, str) else value)


def meter(fraction: float, cells: int, style: str = "$good") -> Content:
    filled = round(min(max(fraction, 0.0), 1.0) * cells)
    return line(("█" * filled, style), ("░" * (cells - filled), "$rule"))


def describe_bytes(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{count / 1e6:.0f} MB"


def hanging(head: Content, text: str, width: int) -> Content:
    """`text` after `head`, wrapped to `width` with its lines under one another."""
    wrapped = textwrap.wrap(text, max(width - head.cell_length, 20))
    return line(head, ("\n" + " " * head.cell_length).join(wrapped))
