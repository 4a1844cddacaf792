"""`hsbox enhance`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hsbox.cli.common import Number, json_option, show
from hsbox.cli.cube_input import file_or_run
from hsbox.cli.outputs import out_option, protect_files
from hsbox.errors import InputError

if TYPE_CHECKING:
    from hsbox.formats.image import Picture


@click.command()
@click.argument("source", metavar="INPUT", type=file_or_run)
@out_option
@click.option(
    "--step",
    type=Number(0, min_open=True),
    metavar="MM",
    help="Distance between points.  [default: the input's, if it has one]",
)
@click.option("--separate", "split", is_flag=True, help="Split two overlapping layers of writing.")
@click.option("--ink", type=click.Choice(["light", "dark"]), help="How ink looks in a picture file.  [default: light]")
@click.option("--model", type=click.Path(dir_okay=False, path_type=Path), help="Your own model, from `hsbox train`.")
@json_option
def enhance(
    source: Path, out: Path, step: float | None, split: bool, ink: str | None, model: Path | None, as_json: bool
) -> None:
    """Denoise a picture and enlarge it four times, or split two overlapping layers. The result is inferred.

    INPUT is a run (its folder, its number or "last"), or a picture with ink = 1 as .npy, CSV or PNG.

    Example: hsbox enhance result/image.npy --out sharp --step 1
    """
    from hsbox.layers.enhance import separate, sharpen
    from hsbox.report import terminal
    from hsbox.report.enhance import output_files, write_enhancement
    from hsbox.report.layers import Facts

    protect_files([source], output_files(out, 2 if split else 1))
    measured = _read_run(source) if source.is_dir() else _read_file(source, ink)
    picture, step_mm, has_ink = measured.values, measured.step_mm if step is None else step, measured.content_found
    if split:
        layers = separate.separate(picture, step_mm, has_ink=has_ink, model=model or "separate")
    else:
        layers = sharpen.enhance(picture, step_mm, has_ink=has_ink, model=model or "enhance")[None]
    name = "Run " * source.is_dir() + source.absolute().name
    facts = Facts(name, step_mm, measured.simulated, {"Model": model.name if model else "shipped"})
    result = write_enhancement(picture, layers, out, facts)
    drawn = [] if as_json else [terminal.draw(layer) for layer in layers[: result["layers_found"]]]
    verdict = "SIMULATED. " * measured.simulated + result["verdict"]
    show(result, "\n".join([*drawn, verdict, f"Report: {result['report']}"]), as_json)


def _read_run(folder: Path) -> "Picture":
    """The run's picture before any smoothing, which leaves the most to the network."""
    import numpy as np

    from hsbox.formats.image import Picture
    from hsbox.layers.extract import extract
    from hsbox.loading import load_cube

    found = extract(load_cube(folder))
    values = np.where(found.measured & ~found.saturated, found.linear, np.nan)
    return Picture(values, found.step_mm, found.simulated, content_found=found.content_found)


def _read_file(path: Path, ink: str | None) -> "Picture":
    from hsbox.formats.image import read_picture
    from hsbox.layers.enhance.sharpen import looks_inverted

    picture = read_picture(path)
    if ink is None and not picture.by_hsbox and looks_inverted(picture.values):
        raise InputError(
            f"{path} is light all round its edge, so it may show dark ink on white paper.",
            "Add --ink dark if it does, or --ink light if the light parts are ink.",
        )
    return replace(picture, values=1 - picture.values) if ink == "dark" else picture
