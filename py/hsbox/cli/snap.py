"""`hsbox snap`."""

from pathlib import Path
from typing import Any

import click

from hsbox.cli.common import Number, json_option, show
from hsbox.cli.hardware import run_job
from hsbox.cli.photo_options import EXISTING_FILE, photo_options, photo_summary, require_one_white
from hsbox.cli.simulation import sim_options
from hsbox.station.requests.mask import MAX_FRAMES, SnapRequest
from hsbox.station.requests.simulation import Simulation


@click.command()
@click.option("--calibration", type=EXISTING_FILE, help="A calibration file.  [default: the newest]")
@click.option(
    "--frames",
    type=click.IntRange(1, MAX_FRAMES),
    default=SnapRequest().frames,
    show_default=True,
    help="Frames to average; use 1 if the subject moves.",
)
@click.option(
    "--exposure",
    "exposure_ms",
    type=Number(0, min_open=True),
    metavar="MS",
    help="Milliseconds.  [default: automatic]",
)
@click.option("--name", default="", help="A name for the run.")
@photo_options
@json_option
@sim_options
def snap(simulation: Simulation | None, as_json: bool, **options: Any) -> None:
    """Take a 31-band photograph, as a run. It is refused if the mask has moved since calibration.

    Example: hsbox snap --sim --white 44,198,40,40 --point 100,380
    """
    require_one_white(options["white_region"], options["white_frame"])
    options |= {name: str(value) for name, value in options.items() if isinstance(value, Path)}
    result = run_job(SnapRequest(**options), simulation)
    show(result, photo_summary(result, Path(result["run_dir"])), as_json)
