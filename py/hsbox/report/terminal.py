"""Pictures and verdicts as text for a terminal."""

import os
import shutil
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hsbox.report.colours import colourise, to_bytes

_SHADES = np.array(list("   .:+*##@@"))  # the lowest levels stay blank, so that noise does not hide the writing
_TALLEST = 72  # pixels; a line of text shows two
_CUBE_LEVELS = np.array([0, 95, 135, 175, 215, 255])  # of the 256-colour palette


def draw(values: NDArray[Any], *, columns: int | None = None, colour: bool | None = None) -> str:
    """Draw values from 0 to 1 in coloured half blocks, or in plain characters when the output is not a terminal."""
    columns = columns or shutil.get_terminal_size((100, 24)).columns
    if colour is None:
        colour = _has_colour()
    fit = min(columns / values.shape[1], _TALLEST / values.shape[0])
    zoom = fit if fit < 1 else min(int(fit), max(1, 48 // max(values.shape)))
    width, height = (max(1, round(length * zoom)) for length in values.shape[::-1])
    lines = (height + 1) // 2
    resampling = Image.Resampling.BOX if zoom <= 1 else Image.Resampling.NEAREST
    pixels = np.asarray(Image.fromarray(to_bytes(values)).resize((width, height), resampling)) / 255
    pairs = np.pad(pixels, ((0, height % 2), (0, 0)), "edge").reshape(lines, 2, width)
    if not colour:
        shades = _SHADES[np.rint(pairs.mean(axis=1) * (len(_SHADES) - 1)).astype(int)]
        return "\n".join("".join(line).rstrip() for line in shades)
    codes = _true_colour if os.environ.get("COLORTERM") in ("truecolor", "24bit") else _palette_colour
    return "\n".join(
        "".join(f"\x1b[38;{up};48;{down}m▀" for up, down in zip(codes(upper), codes(lower), strict=True)) + "\x1b[0m"
        for upper, lower in colourise(pairs)
    )


def describe(result: Mapping[str, Any]) -> str:
    """The verdict, advice and figures in a result of `write_extraction`."""
    verdict = result["verdict"]
    lines = [f"{'SIMULATED. ' * result['simulated']}{verdict['headline'].rstrip('.')}. {verdict['reason']}"]
    lines += [verdict["advice"], *result["notes"]]
    lines += [f"QR code: {printable(result['qr_text'])}"] if result.get("qr_text") is not None else []
    bands = f", {len(result['selected_bands'])} band(s)" if "selected_bands" in result else ""
    lines.append(f"Method {result['method']}{bands}, mean difference {result['mean_difference']:.3f}.")
    return "\n".join(filter(None, lines))


def printable(text: str) -> str:
    """Spell out control characters, with which a scanned code could otherwise steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _has_colour() -> bool:
    capable = sys.stdout.isatty() and "utf" in (sys.stdout.encoding or "").lower()
    return capable and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _true_colour(line: NDArray[np.uint8]) -> list[str]:
    return [f"2;{red};{green};{blue}" for red, green, blue in line.tolist()]


def _palette_colour(line: NDArray[np.uint8]) -> list[str]:
    nearest = np.abs(line[..., None] - _CUBE_LEVELS).argmin(axis=-1)
    return [f"5;{index}" for index in (16 + nearest @ [36, 6, 1]).tolist()]
