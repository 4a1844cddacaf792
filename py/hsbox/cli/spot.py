"""`hsbox spot`."""

from pathlib import Path

import click
import msgspec
from click.core import ParameterSource

from hsbox.cli.common import POINT, json_option, show
from hsbox.cli.cube_input import cube_options, file_or_run
from hsbox.cli.hardware import run_job
from hsbox.cli.outputs import out_option, paper_option, pdf_option, prepare_file, protect_folder
from hsbox.cli.simulation import sim_options
from hsbox.config import Home
from hsbox.formats.cube_options import CubeOptions
from hsbox.layers.spot_target import LENGTH_MM, SCAN_COMMAND, STEP_MM, write_target
from hsbox.station.requests.layers import Scan
from hsbox.station.requests.simulation import Simulation


@click.group()
def spot() -> None:
    """Measure the scanner's spot, and the smallest cell that it can read, from printed bars.

    Example: hsbox spot measure --sim --out spot
    """


@spot.command("print")
@pdf_option
@paper_option
@json_option
def print_(out: Path, paper: str, as_json: bool) -> None:
    """Write the page of bars and gaps.

    Example: hsbox spot print --out bars.pdf
    """
    prepare_file(out, ".pdf")
    write_target(out, paper)
    text = f"Wrote {out}. Print it at 100 %, then run `hsbox spot measure --origin X,Y --out spot`."
    show({"file": out, "scan_command": SCAN_COMMAND}, text, as_json)


@spot.command()
@out_option
@click.option("--origin", type=POINT, help="Where the page's left marks meet.")
@click.option("--confirm-origin", is_flag=True, help="With no switches: the origin is right and the travel is free.")
@sim_options
@json_option
def measure(
    out: Path, origin: tuple[float, float] | None, confirm_origin: bool, simulation: Simulation | None, as_json: bool
) -> None:
    """Scan one line across the printed page, and report the spot's size.

    Example: hsbox spot measure --origin 10,50 --out spot
    """
    from hsbox.report.spot import OUTPUT_FILES

    protect_folder([], out, OUTPUT_FILES)
    out.mkdir(parents=True, exist_ok=True)
    line = Scan(
        size_mm=(LENGTH_MM, STEP_MM),
        step_mm=STEP_MM,
        origin_mm=origin,
        profile="fast",
        name="spot size",
        confirm_origin=confirm_origin,
    )
    _report(Path(run_job(line, simulation and _with_target(simulation))["run_dir"]), None, out, as_json)


@spot.command()
@click.argument("source", metavar="INPUT", type=file_or_run)
@out_option
@cube_options
@json_option
def fit(source: Path, out: Path, options: CubeOptions, as_json: bool) -> None:
    """Report the spot's size from a run or a cube file of the printed page.

    Example: hsbox spot fit last --out spot
    """
    _report(source, options, out, as_json)


def _with_target(simulation: Simulation) -> Simulation:
    """Unless told otherwise, the virtual sample is the printed page alone."""
    if click.get_current_context().get_parameter_source("sim_pages") is not ParameterSource.COMMANDLINE:
        simulation = msgspec.structs.replace(simulation, pages=1)
    if simulation.image is not None:
        return simulation
    target = Home.find().root / "spot-target.pdf"  # where the station can read it, also to resume
    target.parent.mkdir(parents=True, exist_ok=True)
    write_target(target)
    return msgspec.structs.replace(simulation, image=str(target))


def _report(source: Path, options: CubeOptions | None, out: Path, as_json: bool) -> None:
    from hsbox.layers.spot_size import measure_spot
    from hsbox.loading import load_cube
    from hsbox.report.spot import OUTPUT_FILES, describe_spot, write_spot

    protect_folder([source], out, OUTPUT_FILES)
    summary = write_spot(measure_spot(load_cube(source, options)), out)
    text = f"{'SIMULATED. ' * summary['simulated']}{describe_spot(summary)}\nReport: {out / 'report.html'}"
    show(summary, text, as_json)
