"""The tables that a calibration request names, whether it is carried out live or on a folder of frames."""

from dataclasses import replace

from hsbox.mask.datasheets import GENERIC_INKS, assumptions, gather_datasheets, inks_from
from hsbox.physics.light import Datasheets
from hsbox.station.requests.mask import CalibrateRequest


def datasheets_for(request: CalibrateRequest, known: Datasheets | None = None) -> tuple[Datasheets, tuple[str, ...]]:
    """The curves, and which of them are only assumed. `known` fills in for tables that are not named."""
    inks = None if request.inks is None else inks_from(request.inks, request.ink_values, request.ink_names)
    sheets = gather_datasheets(
        request.route, power=request.power, leds=request.leds, inks=inks, sensor=request.sensor, known=known
    )
    sheets = replace(sheets, generic_inks=request.inks == GENERIC_INKS)
    return sheets, assumptions(request.route, request.power, request.inks, request.sensor)
