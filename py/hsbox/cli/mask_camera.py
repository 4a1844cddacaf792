"""`hsbox mask focus`, `calibrate` and `check`."""

import contextlib
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from hsbox.cli.common import Number, add_options, json_option, notice, show
from hsbox.cli.hardware import run_job
from hsbox.cli.outputs import prepare_file
from hsbox.cli.photo_options import EXISTING_FILE, Pixels
from hsbox.cli.progress import local_job
from hsbox.cli.simulation import sim_options
from hsbox.config import Home
from hsbox.errors import Stopped
from hsbox.station.requests.mask import MAX_FRAMES, CalibrateRequest, CheckRequest, PreviewRequest
from hsbox.station.requests.simulation import Simulation

_mode_option = click.option("--mode", type=Pixels("WxH", "2028x1520"), help="The sensor mode, by its size in pixels.")


class _Table(click.ParamType[str]):
    """A file, as an absolute path, or one of a few words that stand for a generic curve."""

    def __init__(self, *words: str) -> None:
        self.name, self._words = "|".join(("TABLE", *words)), words

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        word: str = value.lower().replace("color", "colour")
        return word if word in self._words else str(EXISTING_FILE.convert(value, param, ctx))


def ink_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `inks`, `ink_values` and `ink_names`."""
    kinds = click.Choice(["transmittance", "reflectance", "absorbance"], case_sensitive=False)
    return add_options(
        command,
        click.option("--inks", type=_Table("cmy"), help="Ink spectra, or a generic printer's."),
        click.option("--ink-values", type=kinds, help="What the table holds, if its name or header does not say."),
        click.option("--ink", "ink_names", multiple=True, metavar="NAME", help="Use just this ink. May be repeated."),
    )


@click.command()
@_mode_option
@click.option("--seconds", type=Number(0, 7200), help="How long.  [default: 600 in a terminal, else one reading]")
@json_option
@sim_options
def focus(mode: tuple[int, int] | None, seconds: float | None, as_json: bool, simulation: Simulation | None) -> None:
    """Show the mask's sharpness and drop size while you turn the relay lens. Aim at a white card; Ctrl-C ends it.

    Example: hsbox mask focus --sim --seconds 2
    """
    if seconds is None:
        seconds = PreviewRequest().seconds if sys.stderr.isatty() and not as_json else 0
    latest: dict[str, Any] = {}

    def update(live: dict[str, Any]) -> None:
        before = _focus_text(latest) if latest else ""
        latest.update({key: value for key, value in live.items() if key != "thumbnail"})
        if seconds and _focus_text(latest) != before:
            notice(_focus_text(latest))

    with contextlib.suppress(Stopped):
        latest.update(run_job(PreviewRequest(seconds=seconds, mode=mode, white=True), simulation, update))
    show(latest, _focus_text(latest) if latest else "Stopped before the first frame.", as_json)


def _focus_text(live: Mapping[str, Any]) -> str:
    start = f"{'SIMULATED  ' * live['simulated']}{live['exposure_ms']:.3g} ms, {live['clipped']:.1%} clipped"
    if live["sharpness"] is None:
        return f"{start}. {live['advice']}"
    bar = "#" * round(20 * live["sharpness"])
    return f"{start}, drops {live['drop_px']:.1f} px, sharpness {live['sharpness']:.2f} [{bar:20}] {live['advice']}"


@click.command()
@click.option(
    "--route",
    type=click.Choice(["sweep", "leds"]),
    help="A monochromator, or LEDs.  [default: leds if --leds is given]",
)
@click.option("--power", type=_Table("flat"), help="The monochromator's power at each wavelength.")
@click.option("--leds", type=_Table(), help="Each LED's peak_nm and fwhm_nm.")
@ink_options
@click.option("--sensor", type=_Table("colour", "mono"), help="The sensor's curves, or a generic sensor's.")
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Use frames on disk, named like 450nm.dng and dark.dng.",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this .npz. With --folder, `snap` then does not use it unasked.",
)
@_mode_option
@click.option(
    "--frames",
    type=click.IntRange(1, MAX_FRAMES),
    default=CalibrateRequest().frames,
    show_default=True,
    help="Frames to average for each light.",
)
@click.option("--restart", is_flag=True, help="Discard an unfinished calibration instead of carrying on.")
@json_option
@sim_options
def calibrate(
    route: Any, folder: Path | None, out: Path | None, as_json: bool, simulation: Simulation | None, **options: Any
) -> None:
    """Measure each pixel's response, guided step by step. If it is interrupted, the same command carries on.

    \b
    Example: hsbox mask calibrate --sim
             hsbox mask calibrate --power lamp.csv
             hsbox mask calibrate --leds leds.csv --inks inks.csv --sensor imx477.csv
    """
    request = CalibrateRequest(route=route or ("leds" if options["leds"] else "sweep"), **options)
    if folder is not None and simulation is not None:
        raise click.UsageError("--folder needs no camera. Leave out --sim.")
    if out is not None:
        prepare_file(out, ".npz")  # a bad name is reported before the calibration, not after it
    result = run_job(request, simulation) if folder is None else _from_folder(request, folder, out)
    if out is not None and folder is None:
        from hsbox.mask.calibration import load_calibration, save_calibration

        save_calibration(out, load_calibration(Path(result["calibration"])))
    show(result, _calibration_text(result, "Calibrated"), as_json)


def _from_folder(request: CalibrateRequest, folder: Path, out: Path | None) -> dict[str, Any]:
    from hsbox.mask.calibration import CalibrationStore, save_calibration
    from hsbox.mask.from_folder import calibrate_from_folder
    from hsbox.report.mask_photo import describe_calibration
    from hsbox.station.tasks.mask_datasheets import datasheets_for

    sheets, assumed = datasheets_for(request)
    with local_job() as job:
        calibration = calibrate_from_folder(folder, request.route, sheets, assumed=assumed, job=job)
        job.progress("Storing the calibration")
        path = out or CalibrationStore(Home.find().calibrations, simulated=False).next_path()
        return describe_calibration(save_calibration(path.absolute(), calibration))


@click.command()
@click.option("--calibration", type=EXISTING_FILE, help="A calibration file.  [default: the newest]")
@click.option("--frame", type=EXISTING_FILE, help="Check this frame on disk instead of taking one.")
@json_option
@sim_options
def check(calibration: Path | None, frame: Path | None, as_json: bool, simulation: Simulation | None) -> None:
    """Check that the mask has not moved and the camera mode is the same. Any lit scene will do. Exits with 4 if not.

    Example: hsbox mask check --sim --sim-mask-shift 1,0
    """
    if frame is None:
        result = run_job(CheckRequest(calibration=None if calibration is None else str(calibration)), simulation)
    else:
        from hsbox.formats.frames import read_frame
        from hsbox.mask.calibration import CalibrationStore, load_calibration
        from hsbox.mask.shot import prepare, verify
        from hsbox.report.mask_photo import describe_check

        store = CalibrationStore(Home.find().calibrations, simulation is not None)
        stored = store.open() if calibration is None else load_calibration(calibration)
        result = describe_check(stored, verify(prepare(read_frame(frame), stored), stored, must_see_mask=True))
    verdict = (
        "The calibration shows no mask to check"
        if result["shift_px"] is None
        else "The mask is where it was calibrated"
    )
    show(result, _calibration_text(result, verdict), as_json)


def _calibration_text(result: Mapping[str, Any], verdict: str) -> str:
    lines = [
        f"{'SIMULATED: ' * result['simulated']}{verdict}. Camera: {result['mode']}.",
        f"Calibration: {result['calibration']}",
    ]
    if result["unsupported_nm"]:
        lines.append(f"Unsupported bands: {', '.join(f'{nm:g}' for nm in result['unsupported_nm'])} nm.")
    if result["assumed"]:
        lines.append(f"It assumes {' and '.join(result['assumed'])}, so put a white reference in every photograph.")
    return "\n".join(lines)
