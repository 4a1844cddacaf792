"""`hsbox scan` and `hsbox demo`."""

from pathlib import Path
from typing import Any, get_args

import click
from click.core import ParameterSource

from hsbox.cli.common import POINT, SIZE, Number, json_option, show
from hsbox.cli.hardware import run_job
from hsbox.cli.simulation import sim_options
from hsbox.config import Home, Method, Profile
from hsbox.errors import InputError
from hsbox.job import describe_seconds
from hsbox.runs.folder import Run, RunStore
from hsbox.station.requests.layers import Resume, Scan
from hsbox.station.requests.simulation import Simulation, simulation_of

_PREVIEW_STEP_MM = 3.0
_NEWEST = "newest"
_NEW_SCAN_OPTIONS = ("size", "step", "origin", "profile", "dwell", "full_spectrum", "preview", "name")


@click.command()
@click.option("--size", type=SIZE, help="Width x height in mm.")
@click.option("--step", type=Number(0.05, 100), default=1.0, show_default=True, help="Between points, in mm.")
@click.option("--origin", type=POINT, help="The top-left corner.  [default: 0,0; with no switches, where the head is]")
@click.option("--profile", type=click.Choice(get_args(Profile)), default="auto", show_default=True)
@click.option("--dwell", type=Number(0, 3600, min_open=True), help="Seconds of measuring at each point.")
@click.option("--full-spectrum", is_flag=True, help="Record all 228 bands, for unknown inks.")
@click.option("--method", type=click.Choice(get_args(Method)), help="How to make the picture.  [default: best]")
@click.option("--preview", is_flag=True, help=f"Scan at {_PREVIEW_STEP_MM:g} mm, and say where the content is.")
@click.option("--name", default="", help="A name for lists and reports.")
@click.option("--resume", metavar="[RUN]", is_flag=False, flag_value=_NEWEST, help="Finish an interrupted scan.")
@click.option("--add-pass", metavar="[RUN]", is_flag=False, flag_value=_NEWEST, help="Add signal to a finished scan.")
@click.option("--confirm-origin", is_flag=True, help="With no switches: the origin is right and the travel is free.")
@sim_options
@json_option
def scan(
    resume: str | None,
    add_pass: str | None,
    method: Method | None,
    confirm_origin: bool,
    simulation: Simulation | None,
    as_json: bool,
    **new: Any,
) -> None:
    """Scan a region, then extract what is written inside it. The scan goes on if the terminal is lost.

    Example: hsbox scan --size 78x18 --step 1 --sim
    """
    request: Scan | Resume
    if which := resume or add_pass:
        source = click.get_current_context().get_parameter_source
        clashes = [name for name in _NEW_SCAN_OPTIONS if source(name) is ParameterSource.COMMANDLINE]
        if clashes or (resume and add_pass):
            extra = clashes[0].replace("_", "-") if clashes else "add-pass"
            raise click.UsageError(f"A run goes on with its own settings. Leave out --{extra}.")
        run = _run_to_continue(which, finished=add_pass is not None)
        simulation = simulation_of(run, simulation)
        request = Resume(run=str(run.path), add_pass=add_pass is not None, method=method, confirm_origin=confirm_origin)
    elif new["size"] is None:
        raise click.UsageError("Give the region with --size, such as --size 78x18, or use --resume.")
    else:
        request = Scan(
            size_mm=new["size"],
            step_mm=max(new["step"], _PREVIEW_STEP_MM) if new["preview"] else new["step"],
            origin_mm=new["origin"],
            profile=new["profile"],
            dwell_s=new["dwell"],
            full_spectrum=new["full_spectrum"],
            method=method or "best",
            name=new["name"],
            confirm_origin=confirm_origin,
        )
    result = run_job(request, simulation)
    show(result, "" if as_json else _describe(result) + (_advise(result) if new["preview"] else ""), as_json)


@click.command()
@json_option
def demo(as_json: bool) -> None:
    """Scan EUREKA under 15 pages on the virtual rig, and draw it.

    Example: hsbox demo
    """
    result = run_job(Scan(size_mm=(78.0, 18.0), name="demo"), Simulation())
    show(result, "" if as_json else _describe(result), as_json)


def _run_to_continue(which: str, finished: bool) -> Run:
    store = RunStore(Home.find().runs)
    if which != _NEWEST:
        return store.find(which)
    for run in store.list()[0]:
        if run.record.kind == "scan" and (run.state == "complete" if finished else run.resumable):
            return run
    raise InputError(f"There is no {'finished' if finished else 'interrupted'} scan.", "See `hsbox runs`.")


def _describe(result: dict[str, Any]) -> str:
    from hsbox.formats.image import read_image
    from hsbox.report import terminal

    folder = Path(result["run_dir"])
    return "\n".join(
        [
            terminal.draw(read_image(folder / "image.npy")),
            terminal.describe(result),
            f"{result['points']} points in {describe_seconds(result['rig_seconds'])} of rig time.",
            f"Report: {folder / 'report.html'}",
        ]
    )


def _advise(result: dict[str, Any]) -> str:
    if (region := result["content_region"]) is None:
        return "\nThe preview shows no content. Strokes under 2 mm can slip between its points."
    (x, y), (width, height) = region["origin_mm"], region["size_mm"]
    return f"\nScan the content with: hsbox scan --origin {x:g},{y:g} --size {width:g}x{height:g}"
