"""Inputs of the offline commands: finding them, and describing a cube file."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hsbox.cli.common import Number, add_options
from hsbox.formats.cube_options import VALUE_KINDS, WAVELENGTH_UNITS, CubeOptions

_OPTIONS = (
    click.option("--axes", metavar="ORDER", help="The stored order of rows, columns and bands: rcb, brc, ..."),
    click.option("--variable", metavar="NAME", help="The array to read, where the file has several."),
    click.option("--wavelengths", metavar="SPEC", help="A range (900:1700), a list (450,550,650) or a table file."),
    click.option("--wavelength-unit", type=click.Choice(WAVELENGTH_UNITS), help="Where the file does not say."),
    click.option("--values", type=click.Choice(VALUE_KINDS), help="What the numbers are. Absorbance becomes 10^-A."),
    click.option("--step", "step_mm", type=Number(0, min_open=True), help="Between pixels, in mm."),
)


def cube_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options; the command gets them as one argument, `options`."""

    @functools.wraps(command)
    def with_options(*arguments: Any, **others: Any) -> None:
        given = {field.name: others.pop(field.name) for field in dataclasses.fields(CubeOptions)}
        command(*arguments, options=CubeOptions(**given), **others)

    return add_options(with_options, *_OPTIONS)


def file_or_run(text: str) -> Path:
    """The path that the user typed or, if there is none such, the stored run with that number, or the "last"."""
    if Path(text).exists() or not (text.isdecimal() or text == "last"):
        return Path(text)
    from hsbox.config import Home
    from hsbox.runs.folder import RunStore

    return RunStore(Home.find().runs).find(text).path
