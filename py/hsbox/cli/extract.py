"""`hsbox extract`."""

from pathlib import Path
from typing import TYPE_CHECKING, get_args

import click

from hsbox.cli.common import Number, json_option, notice, show
from hsbox.cli.cube_input import cube_options, file_or_run
from hsbox.cli.outputs import out_option, protect_folder
from hsbox.config import Method
from hsbox.errors import InputError
from hsbox.formats.cube_options import CubeOptions

if TYPE_CHECKING:
    from hsbox.physics.cube import Cube


@click.command()
@click.argument("source", metavar="INPUT", type=file_or_run)
@out_option
@click.option("--method", type=click.Choice(get_args(Method)), default="best", show_default=True)
@click.option(
    "--band",
    type=Number(0, min_open=True),
    metavar="NM",
    help="The band for raw and smoothed.  [default: nearest 1302.71]",
)
@click.option("--crop", metavar="X,Y,W,H", help="Use only this rectangle, in pixels from the top left.")
@cube_options
@json_option
def extract(
    source: Path, out: Path, method: Method, band: float | None, crop: str | None, options: CubeOptions, as_json: bool
) -> None:
    """Make the picture from a run, a cube file, or one frame of a SWIR camera.

    Example: hsbox extract scan.npz --out result
    """
    from hsbox.formats.cubes import input_files
    from hsbox.formats.light import read_frame_as_cube, require_light
    from hsbox.layers import extract as cubes
    from hsbox.loading import load_cube
    from hsbox.report import terminal
    from hsbox.report.layers import OUTPUT_FILES, Facts, write_extraction

    protect_folder(input_files(source), out, OUTPUT_FILES)
    frame = read_frame_as_cube(source, options)
    cube = _cropped(frame or load_cube(source, options), crop)
    rows, columns, bands = cube.values.shape
    read_as = f"{rows} rows, {columns} columns and {bands} band(s) of light, in which ink is dark"
    if not source.is_dir():
        require_light(source, cube, options)
        notice(f"Read {source} as {read_as}.")
    if frame is None:
        extraction = cubes.extract(cube, method, band_nm=band)
    else:
        from hsbox.layers.swir import extract_frame

        extraction = extract_frame(cube.values[..., 0], method, cube.step_mm)
    facts = Facts(
        source.absolute().name, cube.step_mm, cube.simulated, {"Input": read_as} | ({"Crop": crop} if crop else {})
    )
    result = write_extraction(extraction, out, facts)
    _remove_enhancement(out)
    lines = [] if as_json else [terminal.draw(extraction.image), terminal.describe(result)]
    show(result, "\n".join([*lines, f"Report: {out / 'report.html'}"]), as_json)


def _remove_enhancement(folder: Path) -> None:
    """What `hsbox enhance` put beside the earlier picture would pass for a view of the new one."""
    if not any((folder / report).exists() for report in ("enhanced.html", "separated.html")):
        return
    from hsbox.formats.authorship import is_result
    from hsbox.report.enhance import output_files

    stale = sorted(filter(is_result, {*output_files(folder, 1), *output_files(folder, 2)}))
    for file in stale:
        file.unlink()
        notice(f"Removed {file}, which was made from the earlier picture.")


def _cropped(cube: "Cube", crop: str | None) -> "Cube":
    from dataclasses import replace

    if crop is None:
        return cube
    rows, columns, _ = cube.values.shape
    parts = [part.strip() for part in crop.split(",")]
    x, y, width, height = map(int, parts) if len(parts) == 4 and all(map(str.isdecimal, parts)) else (0, 0, 0, 0)
    if not (0 < width <= columns - x and 0 < height <= rows - y):
        raise InputError(
            f"--crop {crop} is not a rectangle inside the {columns} x {rows} pixels.",
            f"Give left, top, width and height, such as 0,0,{columns},{rows}.",
        )
    where = slice(y, y + height), slice(x, x + width)
    return replace(cube, values=cube.values[where], saturated=None if cube.saturated is None else cube.saturated[where])
