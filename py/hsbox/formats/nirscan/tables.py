"""The device's constant tables, which are in tables.toml with their credit."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


def hadamard_shifts() -> dict[int, list[int]]:
    """Column shifts by order, smallest order first."""
    return {int(order): shifts for order, shifts in _tables()["hadamard_shifts"].items()}


def width_response() -> tuple[list[float], list[int], list[int]]:
    """Wavelengths, and the counts there at widths 5 and 6."""
    table = _tables()["width_response"]
    return table["nm"], table["width_5"], table["width_6"]


@cache
def _tables() -> dict[str, Any]:
    with Path(__file__).with_suffix(".toml").open("rb") as file:
        return tomllib.load(file)
