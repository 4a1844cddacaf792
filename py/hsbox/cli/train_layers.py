"""`hsbox train enhance` and `hsbox train separate`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hsbox.cli.common import Number, add_options, json_option, notice, show
from hsbox.cli.outputs import protect_inputs
from hsbox.errors import InputError

if TYPE_CHECKING:
    from hsbox.train.layers.plan import Plan
    from hsbox.train.loop import Progress

_MINUTES = Number(0, 1e5, min_open=True)
_PLAN_OPTIONS = (
    click.option("--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The ONNX file."),
    click.option(
        "--fonts", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Use these fonts only."
    ),
    click.option("--start", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A model to fine-tune."),
    click.option("--steps", type=click.IntRange(1), help="End each stage after this many steps, if that comes first."),
    click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True),
    json_option,
)


def _plan_options(command: Callable[..., None]) -> Callable[..., None]:
    return add_options(command, *_PLAN_OPTIONS)


@click.command()
@_plan_options
@click.option("--minutes", type=_MINUTES, default=20.0, show_default=True)
def enhance(minutes: float, as_json: bool, **options: Any) -> None:
    """Train the model that denoises and super-resolves a scan. Run it again to resume.

    Example: hsbox train enhance --out mine.onnx
    """
    from hsbox.train.layers.enhancer import train_enhancer

    plan = _plan(**options)
    _show(plan, train_enhancer(plan, minutes)[1], "", as_json)


@click.command()
@_plan_options
@click.option("--minutes", type=Number(0, 1e5), default=55.0, show_default=True, help="For the first stage.")
@click.option("--paper-minutes", type=_MINUTES, default=5.0, show_default=True, help="For the adversarial stage.")
@click.option("--plain", is_flag=True, help="Run the second stage without critic and discriminators, to compare.")
@click.option("--bfloat16", is_flag=True, help="Train faster, on a CPU that has bfloat16 instructions.")
def separate(minutes: float, paper_minutes: float, plain: bool, bfloat16: bool, as_json: bool, **options: Any) -> None:
    """Train the model that splits two overlapping layers. Run it again to resume.

    Example: hsbox train separate --out mine.onnx
    """
    from hsbox.train.layers.separator import train_separator

    plan = _plan(**options)
    _, progress = train_separator(plan, minutes, paper_minutes, adversarial=not plain, bfloat16=bfloat16)
    _show(plan, progress, " --separate", as_json)


def _plan(out: Path, fonts: Path | None, start: Path | None, **rest: Any) -> "Plan":
    from hsbox.train.layers.fonts import fonts_in, training_fonts
    from hsbox.train.layers.plan import Plan

    if out.suffix.lower() != ".onnx":
        raise InputError(f"{out} does not end in .onnx.", f"Give a name such as {out.stem}.onnx.")
    protect_inputs([start] if start else [], [out])
    return Plan(out, fonts_in(fonts) if fonts else training_fonts(), start=start, log=notice, **rest)


def _show(plan: "Plan", progress: "Progress", flag: str, as_json: bool) -> None:
    text = f"Wrote {plan.out}. Use it with: hsbox enhance INPUT --out DIR{flag} --model {plan.out}"
    show({"model": plan.out, **vars(progress)}, text, as_json)
