"""The questions before a calibration. The station asks the rest as it goes."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.content import Content

from hsbox.errors import InputError
from hsbox.station.requests.mask import CalibrateRequest
from hsbox.tui.dialogs import Choice, Form
from hsbox.tui.entry import Field
from hsbox.tui.words import Part, fact, lines

if TYPE_CHECKING:
    from hsbox.tui.app import HsboxApp

_LEDS, _SWEEP = "LEDs: one frame for each colour", "Monochromator: 31 wavelengths, more exact"
_GENERIC = ("flat", "cmy", "colour", "mono")  # words that stand for a table


def plan_calibration(app: "HsboxApp", start: Callable[[CalibrateRequest], object]) -> None:
    """Ask for the light source and its tables, then call `start`."""

    def sweep(power: str) -> None:
        start(CalibrateRequest(route="sweep", power=_table(power)))

    def leds(table: str, inks: str, sensor: str) -> None:
        start(CalibrateRequest(route="leds", leds=_table(table), inks=_table(inks), sensor=_table(sensor)))

    def chosen(source: str) -> None:
        if app.simulation is not None:  # the virtual bench has its own tables
            start(CalibrateRequest(route="leds" if source == _LEDS else "sweep"))
        elif source == _SWEEP:
            text = (
                "Give the file of its power at each wavelength. With `flat`, every photograph needs a white reference."
            )
            app.open(Form("Monochromator", text, [Field("Power table", "")], sweep))
        else:
            text = (
                "Give the file of each table. `cmy` stands for a generic printer's inks, and `colour` or `mono` for a "
                "generic sensor; with those, every photograph needs a white reference."
            )
            fields = [Field("LED table", ""), Field("Inks table", ""), Field("Sensor table", "")]
            app.open(Form("LEDs", text, fields, leds))

    text = "You will be told what to do at each step. Which light have you got?"
    app.open(Choice("Calibrate the mask", text, (_LEDS, _SWEEP), chosen))


def describe_calibration(result: Mapping[str, Any]) -> Content:
    rows: list[Part] = [fact("File", Path(result["calibration"]).name), fact("Camera", str(result["mode"]))]
    if weak := result["unsupported_nm"]:
        rows.append(f"Too little light to trust: {', '.join(f'{nm:.0f}' for nm in weak)} nm.")
    if assumed := result["assumed"]:
        rows.append(f"Assumed: {', '.join(assumed)}. Give every photograph a white reference.")
    return lines(rows)


def _table(typed: str) -> str:
    if typed.lower() in _GENERIC:
        return typed.lower()
    if not (path := Path(typed).expanduser().absolute()).is_file():
        raise InputError(f"{path} is not a file." if typed else "A table is missing.", "Type the table's path.")
    return str(path)
