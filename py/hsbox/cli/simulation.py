"""The `--sim` options of every command that touches hardware."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from hsbox.cli.common import POINT, Number, add_options
from hsbox.station.requests.simulation import Simulation

_DEFAULTS = Simulation()
_SIM_OPTIONS: dict[str, tuple[Any, str]] = {
    "text": (str, "The hidden text; it is bold and fills the region."),
    "pages": (click.IntRange(0, 1000), "Pages, or layers of the material."),
    "seed": (click.IntRange(0), "Seed of the noise."),
    "speed": (Number(0, min_open=True), "Times real time.  [default: as fast as possible]"),
    "font": (str, "One of matplotlib's fonts by file name, or a font file."),
    "image": (click.Path(exists=True, dir_okay=False), "An image or an `hsbox embed` PDF in place of the text."),
    "material": (str, "A name from `hsbox material list`."),
    "ink": (str, "What the text is written with, such as toner, pencil or ballpoint."),
    "scene": (click.Path(exists=True), "A cube for the camera to look at."),
    "mask_shift": (POINT, "Pixels that the mask has moved since its calibration."),
}


def sim_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--sim` and its companions; the command gets them as one argument, `simulation`."""

    @functools.wraps(command)
    def with_simulation(*arguments: Any, sim: bool, plotter: str | None, **options: Any) -> None:
        context = click.get_current_context()
        values = {name: options.pop(f"sim_{name}") for name in _SIM_OPTIONS}
        given = [
            name
            for name in ("plotter", *(f"sim_{name}" for name in values))
            if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        ]
        if given and not sim:
            raise click.UsageError(
                f"--{given[0].replace('_', '-')} is for the virtual rig. Add --sim, or leave it out."
            )
        for name in ("font", "image", "scene"):
            if values[name] is not None and Path(values[name]).exists():
                values[name] = str(Path(values[name]).absolute())
        command(*arguments, simulation=Simulation(**values, plotter_port=plotter) if sim else None, **options)

    options = [click.option("--sim", is_flag=True, help="Use the virtual rig.")]
    for name, (kind, text) in _SIM_OPTIONS.items():
        options.append(
            click.option(
                f"--sim-{name.replace('_', '-')}",
                type=kind,
                default=getattr(_DEFAULTS, name),
                help=text,
                show_default=True,
            )
        )
    options.append(click.option("--plotter", metavar="PORT", help="With --sim, move this real plotter: a dry run."))
    return add_options(with_simulation, *options)
