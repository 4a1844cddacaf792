"""Options and output that all commands share. Results go to standard output, the rest to standard error."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

import click

from hsbox.files import to_json

CommandFunction = Callable[..., None]

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")


class Pair(click.ParamType[tuple[float, float]]):
    """Two finite numbers with one of `separators` between them, such as 78x18 or 10,5."""

    def __init__(self, name: str, separators: str, example: str, above: float = -math.inf) -> None:
        self.name = name
        self._separator = re.compile(f"[{separators}]", re.IGNORECASE)
        self._example = example
        self._above = above

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[float, float]:
        try:
            first, second = map(float, self._separator.split(value) if isinstance(value, str) else value)
        except ValueError:
            first = second = math.nan
        if not (math.isfinite(first) and math.isfinite(second)):
            self.fail(f"{value!r} is not two numbers. Write it like {self._example}.", param, ctx)
        if min(first, second) <= self._above:
            self.fail(f"both numbers must be above {self._above:g}.", param, ctx)
        return first, second


class Number(click.FloatRange):
    """A range of finite numbers. click's own lets NaN and infinity through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = float(super().convert(value, param, ctx))
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


SIZE = Pair("WxH", "x\N{MULTIPLICATION SIGN}", "78x18 or 40.5x12", above=0)
POINT = Pair("X,Y", ",", "10,5 or 10.5,-2")


def add_options(command: CommandFunction, *options: Callable[[CommandFunction], CommandFunction]) -> CommandFunction:
    """Add click options to a command, in the order in which its help lists them."""
    for option in reversed(options):
        command = option(command)
    return command


def notice(text: str) -> None:
    click.echo(text, err=True)


def show(result: Mapping[str, Any], text: str, as_json: bool) -> None:
    """Print a command's result as JSON, or else `text`."""
    click.echo(to_json(result).decode() if as_json else text)
