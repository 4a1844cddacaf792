"""What the panels of the Scan screen say."""

import math
from typing import Any

from textual.content import Content

from hsbox.errors import InputError
from hsbox.job import describe_seconds
from hsbox.tui.draft import Draft
from hsbox.tui.jogger import Whereabouts
from hsbox.tui.widgets.bed import Bed
from hsbox.tui.words import Part, fact, line, lines, meter

_PROFILES = {
    "auto": "fits the sample",
    "paper": "as published",
    "fast": "thin stacks",
    "deep": "thick stacks",
}
_MARGIN = 0.25  # of the map, round the region and the head, where the bed's edges are unknown
_FULL_METER = 1000.0  # signal to noise; the scale is logarithmic


def map_bed(draft: Draft, plotter: Whereabouts | None) -> tuple[Bed, str]:
    """The map and its title."""
    head = plotter.position_mm if plotter else None
    if plotter is not None and plotter.can_home:
        title = "Bed, {:g} x {:g} mm".format(*plotter.travel_mm)
        return Bed((0.0, 0.0), plotter.travel_mm, draft.corners, head), title
    xs, ys = zip(*draft.corners, *([head] if head else []), strict=True)
    width, height = max(xs) - min(xs), max(ys) - min(ys)
    margin = _MARGIN * max(width, height, 20.0)
    bed = Bed((min(xs) - margin, min(ys) - margin), (width + 2 * margin, height + 2 * margin), draft.corners, head)
    return bed, "Bed (no switches: mind its edges)" if plotter else "Bed (an arrow key connects)"


def describe_plan(
    draft: Draft, plotter: Whereabouts | None, stride_mm: float, seconds: tuple[float, float] | None
) -> Content:
    head = plotter and plotter.position_mm
    rows: list[Part] = [
        _keyed(" ", "Head", "{:g}, {:g} mm".format(*head) if head else "not homed" if plotter else "unknown"),
        _keyed("+", "Stride", f"{stride_mm:g} mm"),
        _keyed("a", "Corner", "{:g}, {:g} mm".format(*draft.corners[0])),
        _keyed("b", "Corner", "{:g}, {:g} mm".format(*draft.corners[1])),
        _keyed("e", "Size", "{:g} x {:g} mm".format(*draft.size_mm)),
        _keyed("s", "Step", f"{draft.step_mm:g} mm"),
        _keyed("p", "Profile", f"{draft.profile}, {_PROFILES[draft.profile]}"),
    ]
    try:
        raster = draft.raster()
    except InputError as error:
        return lines([*rows, (error.cause, "$bad")])
    duration = " to ".join(dict.fromkeys(map(describe_seconds, seconds))) if seconds else ""
    return lines([*rows, "", _keyed(" ", "Points", f"{raster.points:,}"), _keyed(" ", "Time", duration)])


def describe_signal(reading: dict[str, Any] | None, looking: bool) -> Content:
    lamp = fact("Lamp", ("on for each reading" if reading else "on; measuring", "$key") if looking else "off")
    if reading is None:
        return lamp
    ratio = reading["signal_to_noise"]
    rows = [
        lamp,
        fact("Level", meter(math.log(max(ratio, 1), _FULL_METER), 20, "$bad" if reading["saturated"] else "$good")),
        fact("", ("Saturated: too bright", "$bad") if reading["saturated"] else f"{ratio:,.1f} x the noise"),
        fact("Detector", f"{reading['temperature_c']:.1f} °C"),
    ]
    return lines(rows)


def _keyed(key: str, label: str, value: str) -> Content:
    return line((key, "$key"), " ", fact(label, value, 8))
