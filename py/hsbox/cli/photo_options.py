"""The options and the summary that `snap` and `reconstruct` share."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from hsbox.cli.common import add_options
from hsbox.cli.cube_input import file_or_run

EXISTING_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


class Pixels(click.ParamType[tuple[int, ...]]):
    """Whole numbers of pixels, as many as there are in `example`."""

    def __init__(self, name: str, example: str) -> None:
        self.name, self._example = name, example

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[int, ...]:
        given, wanted = (
            re.split(r"\s*[,xX\N{MULTIPLICATION SIGN}]\s*", text.strip()) for text in (value, self._example)
        )
        if len(given) != len(wanted) or not all(re.fullmatch(r"[0-9]{1,6}", part) for part in given):
            self.fail(
                f"{value!r} is not {len(wanted)} whole numbers of pixels. Write it like {self._example}.", param, ctx
            )
        return tuple(map(int, given))


def photo_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `method`, `model`, `points`, `white_region` and `white_frame`."""
    return add_options(
        command,
        click.option(
            "--point",
            "points",
            type=Pixels("X,Y", "120,80"),
            multiple=True,
            help="Plot the spectrum at this pixel. May be repeated.",
        ),
        click.option(
            "--white",
            "white_region",
            type=Pixels("X,Y,W,H", "40,200,50,50"),
            help="A white rectangle in the picture; gives reflectance.",
        ),
        click.option(
            "--white-frame",
            type=lambda text: file_or_run(text).absolute(),
            metavar="FRAME",
            help="A frame or run of a white card that fills the view, under the same light.",
        ),
        click.option(
            "--method",
            type=click.Choice(["best", "linear"]),
            default="best",
            show_default=True,
            help="The network, or least squares alone.",
        ),
        click.option("--model", type=EXISTING_FILE, help="An ONNX model from `hsbox train`, for the shipped one."),
    )


def require_one_white(region: object, frame: object) -> None:
    if region is not None and frame is not None:
        raise click.UsageError("Give --white or --white-frame, not both.")


def photo_summary(result: Mapping[str, Any], folder: Path) -> str:
    rows, columns, bands = result["shape"]
    first = f"{'SIMULATED: ' * result['simulated']}{columns}x{rows} pixels in {bands} bands of {result['values']}."
    return "\n".join([first, *result["notes"], f"Cube: {folder / 'cube.hdr'}", f"Report: {folder / 'report.html'}"])
