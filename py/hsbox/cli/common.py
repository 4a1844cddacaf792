"""Options and output that all commands share. Results go to standard output, the rest to standard error."""

import math
import re
from collections.abc import Mapping
from typing import Any

import click
import msgspec

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")


class Pair(click.ParamType):
    """Two finite numbers with one of `separators` between them, such as 78x18 or 10,5."""

    def __init__(self, name: str, separators: str, example: str) -> None:
        self.name = name
        self._separator = re.compile(f"[{separators}]", re.IGNORECASE)
        self._example = example

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[float, float]:
        try:
            first, second = map(float, self._separator.split(value) if isinstance(value, str) else value)
        except ValueError:
            first = second = math.nan
        if not (math.isfinite(first) and math.isfinite(second)):
            self.fail(f"{value!r} is not two numbers. Write it like {self._example}.", param, ctx)
        return first, second


SIZE = Pair("WxH", "x\N{MULTIPLICATION SIGN}", "78x18 or 40.5x12")
POINT = Pair("X,Y", ",", "10,5 or 10.5,-2")


def notice(text: str) -> None:
    click.echo(text, err=True)


def show(result: Mapping[str, Any], text: str, as_json: bool) -> None:
    """Print a command's result: as JSON (arrays become lists, paths strings, NaN null), or else `text`."""
    click.echo(msgspec.json.encode(result, enc_hook=_plain).decode() if as_json else text)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
