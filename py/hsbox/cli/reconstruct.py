"""`hsbox reconstruct`."""

from pathlib import Path
from typing import Literal

import click

from hsbox.cli.common import Number, json_option, show
from hsbox.cli.cube_input import file_or_run
from hsbox.cli.outputs import out_option, protect_files
from hsbox.cli.photo_options import EXISTING_FILE, photo_options, photo_summary, require_one_white
from hsbox.cli.progress import local_job


@click.command()
@click.argument("frame", type=file_or_run)
@click.option(
    "--calibration", type=EXISTING_FILE, required=True, help="From `hsbox mask calibrate`, or any cube of responses."
)
@out_option
@click.option("--dark", type=EXISTING_FILE, help="A frame with the lens covered.  [default: the calibration's]")
@click.option("--black-level", type=Number(0, 65535), help="The counts of black in a PNG or TIFF.")
@click.option("--no-check", is_flag=True, help="Reconstruct even if the mask seems to have moved.")
@photo_options
@json_option
def reconstruct(
    frame: Path,
    calibration: Path,
    out: Path,
    dark: Path | None,
    black_level: float | None,
    no_check: bool,
    points: tuple[tuple[int, int], ...],
    white_region: tuple[int, int, int, int] | None,
    white_frame: Path | None,
    method: Literal["best", "linear"],
    model: Path | None,
    as_json: bool,
) -> None:
    """Make a 31-band cube from FRAME: a DNG, a 16-bit PNG or TIFF, an .npy array, or a run.

    Example: hsbox reconstruct leaf.dng --calibration mask.npz --out leaf --point 120,80
    """
    from hsbox.formats.cubes import input_files
    from hsbox.formats.frames import read_frame
    from hsbox.mask.alignment import Alignment
    from hsbox.mask.calibration import load_calibration
    from hsbox.mask.photo import Recipe, develop
    from hsbox.mask.shot import prepare, prepare_white, verify
    from hsbox.report.mask_photo import output_files, write_photo

    require_one_white(white_region, white_frame)
    if dark is not None and black_level is not None:
        raise click.UsageError("Give --dark or --black-level, not both.")
    protect_files([*filter(None, [frame, dark, white_frame]), *input_files(calibration)], output_files(out))
    with local_job() as job:
        mask = load_calibration(calibration)
        black = black_level if dark is None else read_frame(dark)
        shot = prepare(read_frame(frame), mask, black)
        white = white_region if white_frame is None else prepare_white(read_frame(white_frame), mask, black)
        alignment = Alignment("unchecked") if no_check else verify(shot, mask, must_see_mask=False)
        photo = develop(
            shot, mask, alignment, [out / "cube.npy", out / "cube.hdr"], Recipe(method, model, white, points), job
        )
        job.progress("Drawing pictures")
        result = write_photo(photo, out, frame.absolute().name, {})
    show(result | {"out_dir": out.absolute()}, photo_summary(result, out), as_json)
