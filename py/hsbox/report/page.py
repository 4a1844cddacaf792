"""A report as one HTML file that needs nothing else: no scripts, no links, pictures inside. All text is escaped."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Self

from PIL import Image

from hsbox.files import replacing

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_BANNER = "<div class=simulated><b>SIMULATED</b>: made with the virtual rig, not measured on a real sample.</div>"
_SMALL_PICTURE = 480  # narrower pictures are enlarged with sharp pixels

Figure = tuple[Image.Image | Path, str]  # a picture or a PNG file, and its caption


class Page:
    """Each method adds a part and returns the page."""

    def __init__(self, title: str, simulated: bool = False, subtitle: str = "") -> None:
        self._title, self._simulated, self._subtitle = title, simulated, subtitle
        self._parts: list[str] = []

    def verdict(self, text: str, good: bool = True) -> Self:
        return self._add(f'<p class="verdict{"" if good else " bad"}">{escape(text)}</p>')

    def heading(self, text: str) -> Self:
        return self._add(_tag("h2", text))

    def text(self, text: str) -> Self:
        return self._add(_tag("p", text))

    def code(self, text: str) -> Self:
        return self._add(_tag("pre", text))

    def facts(self, facts: Mapping[str, object]) -> Self:
        rows = (f'<tr><th scope="row">{escape(name)}</th>{_tag("td", value)}</tr>' for name, value in facts.items())
        return self._add(f"<table>{''.join(rows)}</table>")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Self:
        lines = ["".join(_tag("th", name) for name in header)]
        lines += ["".join(_tag("td", cell) for cell in row) for row in rows]
        return self._add(f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>")

    def figures(self, *figures: Figure) -> Self:
        """Add pictures side by side."""
        return self._add(f"<div class=figures>{''.join(_figure(*figure) for figure in figures)}</div>")

    def write(self, path: Path) -> None:
        style = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
        lines = [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="generator" content="hsbox">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            _tag("title", "SIMULATED: " * self._simulated + self._title),
            f"<style>{style}</style></head><body>{_BANNER * self._simulated}",
            f"<header><div>{_tag('h1', self._title)}{_tag('p', self._subtitle)}</div></header><main>",
            *self._parts,
            "</main><footer>Written by hsbox.</footer></body></html>\n",
        ]
        with replacing(path) as partial:
            partial.write_text("\n".join(lines), encoding="utf-8", errors="replace")

    def _add(self, html: str) -> Self:
        self._parts.append(html)
        return self


def _tag(name: str, value: object) -> str:
    if isinstance(value, bool):
        value = "yes" if value else "no"
    text = "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
    return f"<{name}>{escape(text)}</{name}>"


def _figure(image: Image.Image | Path, caption: str) -> str:
    if isinstance(image, Path):
        png = image.read_bytes()
    else:
        buffer = io.BytesIO()
        image.save(buffer, "PNG", compress_level=2)
        png = buffer.getvalue()
    style = " class=pixels" if Image.open(io.BytesIO(png)).width < _SMALL_PICTURE else ""
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    below = _tag("figcaption", caption) if caption else ""
    return f'<figure><img{style} alt="{escape(caption)}" src="{source}">{below}</figure>'
