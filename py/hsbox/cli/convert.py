"""`hsbox convert`."""

from pathlib import Path

import click

from hsbox.cli.common import json_option, show
from hsbox.cli.cube_input import cube_options, file_or_run
from hsbox.cli.outputs import protect_files
from hsbox.formats.cube_options import CubeOptions


@click.command()
@click.argument("source", metavar="INPUT", type=file_or_run)
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@cube_options
@click.option("--overwrite", is_flag=True, help="Replace an OUTPUT that is not an earlier result of hsbox.")
@json_option
def convert(source: Path, output: Path, options: CubeOptions, overwrite: bool, as_json: bool) -> None:
    """Write a run or a cube file in the format that OUTPUT's ending names: .hdr (ENVI), .npz, .npy, .mat, .h5 or .tif.

    Example: hsbox convert scan.npz scan.hdr
    """
    from hsbox.formats.cubes import input_files, output_files, write_cube
    from hsbox.loading import load_cube

    protect_files(input_files(source), output_files(output), overwrite=overwrite)
    cube = load_cube(source, options)
    output.parent.mkdir(parents=True, exist_ok=True)
    files = write_cube(output, cube)
    rows, columns, bands = cube.values.shape
    nm = cube.wavelengths_nm
    span = "with no wavelengths" if nm is None else f"from {nm[0]:.1f} to {nm[-1]:.1f} nm"
    show(
        {"files": files, "shape": cube.values.shape, "step_mm": cube.step_mm, "simulated": cube.simulated},
        f"{'SIMULATED. ' * cube.simulated}Wrote {' and '.join(map(str, files))}: "
        f"{rows} rows, {columns} columns and {bands} bands {span}.",
        as_json,
    )
