"""`hsbox train mask` and `hsbox train mask-paper`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hsbox.cli.common import Number, add_options, json_option, notice, show
from hsbox.errors import InputError

if TYPE_CHECKING:
    from hsbox.train.mask.recipes import Outcome, Plan

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_PLAN_OPTIONS = (
    click.option("--scenes", type=_FOLDER, required=True, help="A folder of cubes that cover 400 to 700 nm."),
    click.option("--spectra", type=_FOLDER, help="A folder of reflectance*.csv, ink*.csv and camera*.csv."),
    click.option("--hold-out", multiple=True, metavar="NAME", help="A scene that only validates. [default: the last]"),
    click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The ONNX file."),
    click.option("--minutes", type=Number(0, 1e5, min_open=True), default=30.0, show_default=True),
    click.option("--steps", type=click.IntRange(1), help="Stop after this many steps, if that comes first."),
    click.option("--rate", type=Number(0, 1, min_open=True), help="Learning rate. [default: one that suits the run]"),
    click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True),
    click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True),
    json_option,
)


def _plan_options(command: Callable[..., None]) -> Callable[..., None]:
    return add_options(command, *_PLAN_OPTIONS)


@click.command()
@_plan_options
@click.option("--calibration", type=_FILE, help="Train for this mask alone. [default: random masks]")
@click.option("--start", type=_FILE, help="The ONNX file to fine-tune. [default: the shipped model]")
@click.option("--from-scratch", is_flag=True, help="Start from random weights.")
def mask(calibration: Path | None, start: Path | None, from_scratch: bool, as_json: bool, **options: Any) -> None:
    """Fine-tune the mask camera's model on your scenes, or train it anew. Run it again to resume.

    Example: hsbox train mask --scenes cubes --calibration calibration.npz --out mine.onnx
    """
    from hsbox.inference import model_path
    from hsbox.mask.calibration import load_calibration
    from hsbox.train.mask.recipes import train_mask

    if from_scratch and start is not None:
        raise InputError("--from-scratch and --start contradict each other.", "Give one of them.")
    response = None if calibration is None else load_calibration(calibration).cube
    plan = _plan(**options)
    _show(plan, train_mask(plan, response, None if from_scratch else model_path(start or "mask")), as_json)


@click.command()
@_plan_options
@click.option("--calibration", type=_FILE, required=True, help="The one mask that the network will serve.")
def paper_mask(calibration: Path, as_json: bool, **options: Any) -> None:
    """Train the printed-mask paper's own network for one calibration. Run it again to resume.

    Example: hsbox train mask-paper --scenes cubes --calibration calibration.npz --out paper.onnx
    """
    from hsbox.mask.calibration import load_calibration
    from hsbox.train.mask.recipes import train_paper

    response = load_calibration(calibration).cube
    plan = _plan(**options)
    _show(plan, train_paper(plan, response), as_json)


def _plan(scenes: Path, spectra: Path | None, hold_out: tuple[str, ...], device: str, **rest: Any) -> "Plan":
    from hsbox.train.loop import choose_device
    from hsbox.train.mask.library import Library, load_library, load_scenes
    from hsbox.train.mask.recipes import Plan

    device = choose_device(device)
    library, cubes = Library() if spectra is None else load_library(spectra), load_scenes(scenes)
    return Plan(cubes, hold_out or tuple(cubes)[-1:], library, device=device, log=notice, **rest)


def _show(plan: "Plan", outcome: "Outcome", as_json: bool) -> None:
    result = {"model": plan.out, "validation_psnr_db": outcome.validation_psnr_db, **vars(outcome.progress)}
    text = (
        f"Wrote {plan.out}: {outcome.validation_psnr_db:.2f} dB on {', '.join(plan.held_out)} (simulated shots).\n"
        f"Use it with: hsbox reconstruct FRAME --calibration FILE --model {plan.out} --out DIR"
    )
    show(result, text, as_json)
