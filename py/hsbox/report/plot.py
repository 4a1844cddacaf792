"""Line, dot and bar plots."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from hsbox.report.canvas import LEFT, MARGIN, TOP, WIDTH, Canvas, Range, font
from hsbox.report.colours import MUTED, SERIES, TEXT

_SIZE = (WIDTH - LEFT - MARGIN - 8, 330)
_FINE = 2  # curves are drawn this much larger and scaled down, to smooth their edges
_LEGEND_ROW = 26
_DASH = 10 * _FINE


@dataclass(frozen=True, eq=False)
class Series:
    """Points to draw. NaN leaves a gap; a label puts the series in the legend."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    style: Literal["line", "dots", "bars", "dashed"] = "line"
    colour: str | tuple[int, int, int] | None = None


def plot(
    series: Sequence[Series],
    *,
    title: str,
    x_label: str,
    y_label: str,
    note: str = "",
    simulated: bool = False,
    y_range: Range | None = None,
) -> Image.Image:
    """Draw the series on shared axes, which fit the data unless `y_range` is given."""
    points = [np.column_stack([np.ravel(one.x), np.ravel(one.y)]).astype(np.float64) for one in series]
    extents = [_extent(xy, one.style) for xy, one in zip(points, series, strict=True)]
    x_span = _span([xy[:, 0] for xy in extents], 0.02)
    y_span = y_range or _span([xy[:, 1] for xy in extents], 0.06)
    if y_range is None and any(one.style == "bars" for one in series) and all((xy[:, 1] >= 0).all() for xy in extents):
        y_span = (0, y_span[1])
    legend = _legend_places(series)
    rows = max((row + 1 for _, row in legend.values()), default=0)
    canvas = Canvas(_SIZE, title, note, simulated, top=TOP + rows * _LEGEND_ROW)
    canvas.axis("x", x_span, x_label, grid=True)
    canvas.axis("y", y_span, y_label, grid=True)
    origin = np.array([x_span[0], y_span[1]])
    scale = np.array(_SIZE) * _FINE / [x_span[1] - x_span[0], y_span[0] - y_span[1]]
    for number, (one, xy) in enumerate(zip(series, points, strict=True)):
        colour = one.colour or SERIES[number % len(SERIES)]
        shape = _shape(np.clip((xy - origin) * scale, -1e5, 1e5), one.style, -origin[1] * scale[1])
        canvas.image.paste(colour, (canvas.left, canvas.top), shape.reduce(_FINE))
        if number in legend:
            x, y = legend[number][0], TOP + 6 + legend[number][1] * _LEGEND_ROW
            half = 5 if one.style in ("dots", "bars") else 1
            canvas.pen.rounded_rectangle((x + half * 2 - 2, y - half, x + 18, y + half), half, colour)
            canvas.text(x + 26, y, one.label[:60], "lm", colour=TEXT)
    canvas.pen.line((canvas.left, canvas.top, canvas.left, canvas.bottom, canvas.right, canvas.bottom), MUTED)
    return canvas.image


def _bar_width(xs: NDArray[np.float64]) -> float:
    gaps = np.diff(np.unique(xs[np.isfinite(xs)]))
    return float(gaps.min()) if len(gaps) else 1.0


def _extent(xy: NDArray[np.float64], style: str) -> NDArray[np.float64]:
    """The points that the axes must cover."""
    xy = xy[np.isfinite(xy).all(axis=1)]
    if style != "bars":
        return xy
    half = np.array([_bar_width(xy[:, 0]) / 2, 0])
    return np.concatenate([xy + half, xy * [1, 0] - half])


def _span(parts: list[NDArray[np.float64]], padding: float) -> Range:
    values = np.concatenate([*parts, np.empty(0)])
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    margin = (high - low) * padding if high - low > 1e-9 * abs(high) else abs(high) * 0.1 or 0.5
    return low - margin, high + margin


def _legend_places(series: Sequence[Series]) -> dict[int, tuple[float, int]]:
    """Each labelled series' x and row."""
    places, x, row = {}, float(LEFT), 0
    for number, one in enumerate(series):
        if one.label:
            width = font(16).getlength(one.label[:60]) + 50
            if x + width > WIDTH and x > LEFT:
                x, row = LEFT, row + 1
            places[number] = (x, row)
            x += width
    return places


def _shape(xy: NDArray[np.float64], style: str, zero_y: float) -> Image.Image:
    """A series as a mask, from its points in pixels."""
    mask = Image.new("L", (_SIZE[0] * _FINE, _SIZE[1] * _FINE))
    pen = ImageDraw.Draw(mask)
    known = np.isfinite(xy).all(axis=1)
    if style == "dots":
        radius = _FINE * (5.5 if len(xy) < 60 else 2.5)
        for x, y in xy[known].tolist():
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), 255)
    elif style == "bars":
        half = _bar_width(xy[:, 0]) * 0.44
        for x, y in xy[known & (np.abs(xy[:, 1] - zero_y) > 1e-6)].tolist():
            pen.rectangle((x - half, min(y, zero_y), x + half, max(y, zero_y)), 255)
    else:
        for run in np.split(xy, np.flatnonzero(np.diff(known)) + 1):
            if len(run) > 1 and np.isfinite(run).all():
                for stroke in _dashes(run) if style == "dashed" else [run]:
                    pen.line(stroke.ravel().tolist(), 255, 5 if style == "line" else 4, "curve")
    return mask


def _dashes(run: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(run, axis=0).T))])
    starts = np.arange(0, along[-1], 1.6 * _DASH)
    return [np.column_stack([np.interp([at, at + _DASH], along, axis) for axis in run.T]) for at in starts]
