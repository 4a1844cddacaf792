"""Gathering what a calibration must be told, from tables or from stated assumptions."""

from pathlib import Path

import numpy as np

from hsbox.errors import InputError
from hsbox.mask.calibration import Route
from hsbox.mask.tables import Inks, InkValues, read_inks, read_leds, read_power, read_sensor
from hsbox.physics.light import Datasheets
from hsbox.physics.mask import WAVELENGTHS_NM, Floats, cmy_inks
from hsbox.physics.sensor import bayer_curves, infrared_cut, mono_curve

MAX_PRINTED_INKS = 12
GENERIC_INKS, FLAT_POWER, GENERIC_SENSORS = "cmy", "flat", ("colour", "mono")


def inks_from(source: str, values: InkValues | None = None, names: tuple[str, ...] = ()) -> Inks:
    """The inks in a table, or a generic printer's for "cmy"; only those in `names`, if any are given."""
    generic = source == GENERIC_INKS
    inks = Inks(("cyan", "magenta", "yellow"), cmy_inks()) if generic else read_inks(Path(source), values)
    return inks.only(names) if names else inks


def gather_datasheets(
    route: Route,
    *,
    power: str | None = None,
    leds: str | None = None,
    inks: Inks | None = None,
    sensor: str | None = None,
    known: Datasheets | None = None,
) -> Datasheets:
    """Read the tables that `route` needs. What is not given comes from `known`, and is never guessed unasked."""
    known = known or Datasheets()
    if route == "sweep":
        if power is None and known.source_power is None:
            raise InputError(
                "A sweep needs the monochromator's power at each wavelength.",
                "Give --power TABLE; or --power flat, and use a white reference in every photograph. "
                "Without a monochromator, see --leds in `hsbox mask calibrate --help`.",
            )
        return Datasheets(known.source_power if power is None else _power(power))
    sheets = Datasheets(
        leds=known.leds if leds is None else read_leds(Path(leds)),
        inks=known.inks if inks is None else inks.absorbance,
        sensor=known.sensor if sensor is None else _sensor(sensor),
    )
    if not sheets.leds or sheets.inks is None or sheets.sensor is None:
        raise InputError(
            "The LED route needs the LEDs' datasheet values, the inks' spectra and the sensor's curves.",
            "Give --leds TABLE, --inks TABLE (or cmy) and --sensor TABLE (or colour, or mono).",
        )
    if len(sheets.inks) > MAX_PRINTED_INKS:
        raise InputError(
            f"The table has {len(sheets.inks)} inks, and a mask has at most {MAX_PRINTED_INKS}.",
            "Name each printed ink with --ink, or give the inks.csv that `hsbox mask design` wrote.",
        )
    return sheets


def assumptions(route: Route, power: str | None, inks: str | None, sensor: str | None) -> tuple[str, ...]:
    """The generic curves among these sources. They tilt every spectrum, which a white reference undoes."""
    if route == "sweep":
        return ("flat source power",) if power == FLAT_POWER else ()
    generic = {"generic inks": inks == GENERIC_INKS, "generic sensor curves": sensor in GENERIC_SENSORS}
    return tuple(name for name, used in generic.items() if used)


def _power(source: str) -> Floats:
    return np.ones(len(WAVELENGTHS_NM), np.float32) if source == FLAT_POWER else read_power(Path(source))


def _sensor(source: str) -> Floats:
    if source not in GENERIC_SENSORS:
        return read_sensor(Path(source))
    return mono_curve() if source == "mono" else bayer_curves() * infrared_cut()
